// Changes rows by key. With the arguments `upsert TABLE QUERY` or `delete TABLE QUERY`, it applies
// the query's rows to a table in ./warehouse. Without any, it shows both on a table of its own.

#include <iostream>
#include <string_view>
#include <vector>

#include "serac/serac.h"
#include "serac/session.h"

namespace {

void demonstrate(serac::Catalog& catalog, serac::Session& session) {
  session.run(
      "CREATE NAMESPACE IF NOT EXISTS demo;"
      "CREATE OR REPLACE TABLE demo.stock AS FROM (VALUES (1, 5), (2, 0)) AS items(id, count)",
      std::cout);

  auto stock = catalog.load_table("demo.stock");
  stock.upsert(session.query("FROM (VALUES (1, 4), (3, 9)) AS items(id, count)"), {"id"});
  stock.delete_keys(session.query("SELECT 2 AS id"));
  session.run("FROM demo.stock ORDER BY id", std::cout);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string_view> words(argv + 1, argv + argc);
  try {
    auto catalog = serac::Catalog::open("warehouse");
    serac::Session session(catalog);
    if (words.empty()) {
      demonstrate(catalog, session);
    } else if (words.size() == 3 && words[0] == "upsert") {
      // Without a key, the table's identifier fields are used.
      catalog.load_table(words[1]).upsert(session.query(words[2]));
    } else if (words.size() == 3 && words[0] == "delete") {
      catalog.load_table(words[1]).delete_keys(session.query(words[2]));
    } else {
      std::cerr << "usage: example_keys [{upsert | delete} TABLE QUERY]\n";
      return 2;
    }
  } catch (const serac::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
