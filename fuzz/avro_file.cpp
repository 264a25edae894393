#include "avro/container.h"
#include "support/checks.h"
#include "support/data_file.h"
#include "targets.h"

namespace serac::fuzz {

void avro_file(std::string_view input) {
  attempt([&] {
    const avro::ContainerReader container(input);
    container.read_records([&](avro::Decoder& in) { in.skip(container.schema()); });
  });
  read_data_file(input, FileFormat::Avro);
}

}  // namespace serac::fuzz
