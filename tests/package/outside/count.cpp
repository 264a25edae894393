// Uses only the core: copies the large orders to a new table, and counts them.

#include <serac/serac.h>

#include <iostream>

int main() {
  auto catalog = serac::Catalog::open("warehouse");
  const auto orders = catalog.load_table("shop.orders");
  auto large = catalog.create_table("shop.large", orders.schema());
  large.append(orders.scan({.filter = "amount > 100"}).read());
  std::cout << large.scan().count() << '\n';
  try {
    catalog.load_table("shop.nothing");
  } catch (const serac::Error& error) {
    std::cout << error.what() << '\n';
  }
}
