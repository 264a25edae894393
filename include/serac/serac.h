#pragma once

// Tables, for programs that link serac::serac. The other headers need more: session.h and load.h
// need serac::sql, ingest.h and follow.h need serac::streams, and server.h needs serac::server.

#include "serac/alteration.h"
#include "serac/catalog.h"
#include "serac/error.h"
#include "serac/health.h"
#include "serac/maintenance.h"
#include "serac/migration.h"
#include "serac/table.h"
#include "serac/tasks.h"
#include "serac/version.h"
