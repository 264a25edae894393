// Streams a file into a table with a primary key, and the table's rows out again.

#include <iostream>
#include <string_view>

#include "serac/follow.h"
#include "serac/ingest.h"
#include "serac/serac.h"

int main() {
  try {
    const auto catalog = serac::Catalog::open("warehouse");
    serac::ingest(catalog, {.from = "examples/orders.csv", .into = "demo.live", .key = {"id"}});
    const auto print = [](std::string_view json) { std::cout << json << '\n'; };
    serac::follow(catalog, "demo.live",
                  {.with_existing = true, .stop_at_end = true, .take = print});
  } catch (const serac::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
