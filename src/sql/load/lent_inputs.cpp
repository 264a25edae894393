#include "sql/load/lent_inputs.h"

#include <arrow/io/interfaces.h>

#include <duckdb/common/file_system.hpp>
#include <duckdb/function/table_function.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/connection.hpp>
#include <duckdb/main/extension/extension_loader.hpp>

#include "base/error.h"
#include "base/text.h"
#include "datafile/arrow_status.h"
#include "sql/errors.h"
#include "sql/load/row_converter.h"
#include "text/row_stream.h"

namespace serac::sql {
namespace {

using duckdb::FileHandle;
using duckdb::idx_t;

constexpr std::string_view kScheme = "serac-load://";
constexpr std::string_view kRowsName = "rows";
constexpr const char* kLoanKey = "serac_load";

/// One for each engine, from its first load on.
struct Loan : duckdb::ClientContextState {
  LoadInputs inputs;
  /// Goes into the paths, since DuckDB keeps what it has read by path.
  int64_t number = 0;
};

struct RowsHandle : FileHandle {
  RowsHandle(duckdb::FileSystem& system, const std::string& name, duckdb::FileOpenFlags open_flags,
             text::RowStream& stream)
      : FileHandle(system, name, open_flags), rows(stream) {}

  void Close() override {}
  // Of a compressed file, DuckDB asks the progress, and does not count the bytes that it gets.
  duckdb::FileCompressionType GetFileCompressionType() override {
    return duckdb::FileCompressionType::GZIP;
  }
  idx_t GetProgress() override { return rows.bytes_read(); }

  text::RowStream& rows;
};

struct StoredHandle : FileHandle {
  StoredHandle(duckdb::FileSystem& system, const std::string& name,
               duckdb::FileOpenFlags open_flags, const text::SourceFile& source)
      : FileHandle(system, name, open_flags), size(source.size()), file(source.open()) {}

  void Close() override {}

  int64_t size;
  std::shared_ptr<arrow::io::RandomAccessFile> file;
};

/// Serves either the rows, which are read once like a pipe, or files, which are read at offsets.
class LentFileSystem : public duckdb::FileSystem {
 public:
  LentFileSystem(duckdb::shared_ptr<Loan> loan, bool serves_rows)
      : loan_(std::move(loan)), serves_rows_(serves_rows) {}

  std::string GetName() const override { return serves_rows_ ? "SeracRows" : "SeracFiles"; }
  bool CanHandleFile(const std::string& path) override {
    return path.starts_with(kScheme) && path.ends_with(kRowsName) == serves_rows_;
  }
  duckdb::vector<duckdb::OpenFileInfo> Glob(const std::string& path, duckdb::FileOpener*) override {
    return {path};
  }
  bool IsPipe(const std::string&, duckdb::optional_ptr<duckdb::FileOpener>) override {
    return serves_rows_;
  }
  bool CanSeek() override { return !serves_rows_; }
  bool OnDiskFile(FileHandle&) override { return !serves_rows_; }
  duckdb::timestamp_t GetLastModifiedTime(FileHandle&) override { return duckdb::timestamp_t(0); }
  int64_t GetFileSize(FileHandle& handle) override {
    return serves_rows_ ? loan_->inputs.rows_bytes : handle.Cast<StoredHandle>().size;
  }

  duckdb::unique_ptr<FileHandle> OpenFile(const std::string& path, duckdb::FileOpenFlags flags,
                                          duckdb::optional_ptr<duckdb::FileOpener>) override {
    return called_by_duckdb([&]() -> duckdb::unique_ptr<FileHandle> {
      const LoadInputs& inputs = loan_->inputs;
      if (serves_rows_ && inputs.rows != nullptr) {
        return duckdb::make_uniq<RowsHandle>(*this, path, flags, *inputs.rows);
      }
      const size_t index = parse_integer(path.substr(path.rfind('/') + 1)).value_or(-1);
      if (index >= inputs.files.size()) fail(ErrorKind::NotFound, "no such file: {}", path);
      return duckdb::make_uniq<StoredHandle>(*this, path, flags, inputs.files[index]);
    });
  }

  int64_t Read(FileHandle& handle, void* buffer, int64_t size) override {
    return called_by_duckdb([&] {
      return handle.Cast<RowsHandle>().rows.read({static_cast<char*>(buffer), size_t(size)});
    });
  }

  void Read(FileHandle& handle, void* buffer, int64_t size, idx_t offset) override {
    called_by_duckdb([&] {
      if (unwrap(handle.Cast<StoredHandle>().file->ReadAt(offset, size, buffer)) == size) return;
      fail(ErrorKind::Corrupt, "the file ends before its data does");
    });
  }

 private:
  duckdb::shared_ptr<Loan> loan_;
  bool serves_rows_;
};

duckdb::shared_ptr<Loan> loan_of(duckdb::ClientContext& context) {
  return context.registered_state->Get<Loan>(kLoanKey);
}

RowConverter& converter_of(duckdb::ClientContext& context) {
  RowConverter* converter = loan_of(context)->inputs.converter;
  if (converter == nullptr) fail(ErrorKind::Invalid, "this function is only for serac load");
  return *converter;
}

duckdb::TableFunction convert_function() {
  duckdb::TableFunction function(std::string(LentInputs::kConvertFunction),
                                 {duckdb::LogicalType::TABLE}, nullptr);
  function.bind =
      [](duckdb::ClientContext& context, duckdb::TableFunctionBindInput&,
         duckdb::vector<duckdb::LogicalType>& types,
         duckdb::vector<std::string>& names) -> duckdb::unique_ptr<duckdb::FunctionData> {
    const RowConverter& converter =
        called_by_duckdb([&]() -> auto& { return converter_of(context); });
    for (const auto& [name, type] : duckdb::StructType::GetChildTypes(converter.row_type())) {
      names.push_back(name);
      types.push_back(type);
    }
    return duckdb::make_uniq<duckdb::TableFunctionData>();
  };
  function.in_out_function = [](duckdb::ExecutionContext& context, duckdb::TableFunctionInput&,
                                duckdb::DataChunk& cells, duckdb::DataChunk& rows) {
    called_by_duckdb([&] { converter_of(context.client).convert(cells, rows); });
    return duckdb::OperatorResultType::NEED_MORE_INPUT;
  };
  return function;
}

void register_loan(duckdb::ClientContext& context) {
  const auto loan = duckdb::make_shared_ptr<Loan>();
  duckdb::FileSystem& files = duckdb::FileSystem::GetFileSystem(*context.db);
  files.RegisterSubSystem(duckdb::make_uniq<LentFileSystem>(loan, true));
  files.RegisterSubSystem(duckdb::make_uniq<LentFileSystem>(loan, false));
  duckdb::ExtensionLoader(*context.db, kLoanKey).RegisterFunction(convert_function());
  context.registered_state->Insert(kLoanKey, loan);
}

}  // namespace

LentInputs::LentInputs(Engine& engine, const LoadInputs& inputs) : engine_(engine) {
  duckdb::ClientContext& context = *engine.connection().context;
  if (!loan_of(context)) calling_duckdb([&] { register_loan(context); });
  Loan& loan = *loan_of(context);
  loan.inputs = inputs;
  folder_ = std::format("{}{}/", kScheme, ++loan.number);
}

LentInputs::~LentInputs() {
  duckdb::ClientContext& context = *engine_.connection().context;
  // Waits for the tasks of a stream that was left unfinished, which may be reading the inputs.
  context.CancelTransaction();
  loan_of(context)->inputs = {};
}

std::string LentInputs::file_path(size_t index) const { return folder_ + std::to_string(index); }

std::string LentInputs::rows_path() const { return folder_ + std::string(kRowsName); }

}  // namespace serac::sql
