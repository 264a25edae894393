#include "datafile/data_file_reader.h"

#include "base/error.h"
#include "datafile/avro/reader.h"
#include "datafile/decoded/reader.h"
#include "datafile/orc/reader.h"
#include "datafile/parquet_read/reader.h"

namespace serac {

std::unique_ptr<DataFileReader> open_data_file(const Context& context, const DataFile& file,
                                               FileRequest request) {
  switch (file.format) {
    case FileFormat::Parquet: return parquet_read::open(context, file, std::move(request));
    case FileFormat::Orc: return open_decoded(context, file, std::move(request), open_orc);
    case FileFormat::Avro: return open_decoded(context, file, std::move(request), open_avro);
    default:
      fail(ErrorKind::Unsupported, "its format is {}, which holds no rows",
           file_format_name(file.format));
  }
}

void for_each_window(const Context& context, const DataFile& file, FileRequest request,
                     const std::function<void(std::span<const ArrayDataPtr>)>& visit) {
  std::vector<ArrayDataPtr> columns(request.columns.size());
  const auto reader = open_data_file(context, file, std::move(request));
  while (const auto cursor = reader->next_part(always(true))) {
    while (const auto window = cursor->next()) {
      for (size_t i = 0; i < columns.size(); ++i) columns[i] = cursor->read(i, {window->rows});
      visit(columns);
    }
  }
}

}  // namespace serac
