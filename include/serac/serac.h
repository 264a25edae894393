#pragma once

// Tables, for programs that link the library `serac`. SQL and loading files are in serac/session.h
// and serac/load.h, which need `serac_sql`.

#include "serac/alteration.h"
#include "serac/catalog.h"
#include "serac/error.h"
#include "serac/follow.h"
#include "serac/health.h"
#include "serac/ingest.h"
#include "serac/maintenance.h"
#include "serac/migration.h"
#include "serac/server.h"
#include "serac/table.h"
#include "serac/version.h"
