#include "serac/session.h"
