#include "write/file_layout.h"

#include "spec/write_order.h"

namespace serac {

FileLayout data_layout(const TableMetadata& metadata) {
  return {.fields = metadata.schema().fields,
          .spec_id = metadata.default_spec_id,
          .sort_order_id = metadata.default_sort_order_id,
          .z_order = z_order_of(metadata)};
}

}  // namespace serac
