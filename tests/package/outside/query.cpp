#include <serac/ingest.h>
#include <serac/session.h>

#include <iostream>

int main() {
  const auto catalog = serac::Catalog::open("warehouse");
  serac::ingest(catalog, {.from = "orders.csv", .into = "shop.live"});
  serac::Session(catalog).run("SELECT sum(id) AS ids FROM shop.live", std::cout,
                              serac::OutputFormat::Csv);
}
