#include "scan/position_deletes.h"

#include <arrow/array/data.h>

#include <algorithm>
#include <limits>

#include "base/cancellation.h"
#include "base/error.h"
#include "datafile/data_file_reader.h"
#include "manifest/deletion_vector.h"
#include "spec/schema.h"

namespace serac {
namespace {

void visit_runs(std::span<const ArrayDataPtr> columns, const PositionsVisitor& visit) {
  const SlotBytes paths(*columns[0]);
  const std::span positions(columns[1]->GetValues<int64_t>(1), columns[1]->length);
  if (columns[0]->GetNullCount() > 0 || columns[1]->GetNullCount() > 0 ||
      std::ranges::min(positions) < 0) {
    fail(ErrorKind::Corrupt, "it holds a NULL or a negative position");
  }
  for (size_t first = 0, end = 0; first < positions.size(); first = end) {
    const std::string_view path = paths[first];
    const auto is_same = [&](std::string_view other) {
      return (other.data() == path.data() && other.size() == path.size()) || other == path;
    };
    while (end < positions.size() && is_same(paths[end])) ++end;
    visit(path, positions.subspan(first, end - first));
  }
}

}  // namespace

std::vector<Field> position_delete_fields() {
  return {
      Field{.name = "file_path",
            .type = Type{TypeId::String},
            .required = true,
            .id = kDeleteFilePathId},
      Field{.name = "pos", .type = Type{TypeId::Long}, .required = true, .id = kDeletePositionId}};
}

void read_position_deletes(const Context& context, const DataFile& delete_file,
                           const PositionsVisitor& visit, const std::stop_token& stop) {
  if (delete_file.is_deletion_vector()) {
    read_deletion_vector(*context.io, delete_file)
        .for_each(0, std::numeric_limits<int64_t>::max(), [&](std::span<const int64_t> positions) {
          throw_if_stopped(stop);
          visit(*delete_file.referenced_data_file, positions);
        });
    return;
  }
  const std::vector<Field> fields = position_delete_fields();
  const Field& path = fields[0];
  const Field& position = fields[1];
  const NameMapping names{{{path.name}, path.id}, {{position.name}, position.id}};
  decoding("delete file", delete_file.path, [&] {
    for_each_window(context, delete_file,
                    {.columns = {{&path}, {&position}}, .name_mapping = &names},
                    [&](std::span<const ArrayDataPtr> columns) {
                      throw_if_stopped(stop);
                      visit_runs(columns, visit);
                    });
  });
}

}  // namespace serac
