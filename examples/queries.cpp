// Loads a CSV file and queries it with SQL. Run it from the project's root.

#include <iostream>

#include "serac/load.h"
#include "serac/serac.h"
#include "serac/session.h"

int main() {
  try {
    serac::Session session(serac::Catalog::open("warehouse"));
    serac::load(session, {.files = {"examples/orders.csv"}, .into = "demo.loaded"});
    session.run("SELECT country, sum(amount) FROM demo.loaded GROUP BY ALL", std::cout);
  } catch (const serac::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
