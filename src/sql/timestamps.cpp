#include "sql/timestamps.h"

#include <duckdb/common/operator/cast_operators.hpp>
#include <duckdb/common/types/timestamp.hpp>
#include <duckdb/common/vector_operations/unary_executor.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/function/cast/cast_function_set.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <format>

#include "spec/value.h"
#include "sql/errors.h"

namespace serac::sql {
namespace {

using duckdb::CastParameters;
using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::string_t;
using duckdb::Timestamp;
using duckdb::timestamp_t;
using duckdb::Vector;

constexpr const char* kTimestampTzNs = "TIMESTAMPTZ_NS";

/// Casts row by row. `convert` returns what is wrong with a value, or nothing.
template <typename Source, typename Convert>
bool cast_each(Vector& source, Vector& result, idx_t count, CastParameters& parameters,
               const Convert& convert) {
  duckdb::UnifiedVectorFormat input;
  source.ToUnifiedFormat(count, input);
  const auto* values = duckdb::UnifiedVectorFormat::GetDataUnsafe<Source>(input);
  result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
  auto* out = duckdb::FlatVector::GetDataUnsafe<int64_t>(result);
  bool all_converted = true;
  for (idx_t row = 0; row < count; ++row) {
    const idx_t index = input.sel->get_index(row);
    if (!input.validity.RowIsValid(index)) {
      duckdb::FlatVector::SetNull(result, row, true);
    } else if (const std::optional<std::string> error = convert(values[index], row, out[row])) {
      duckdb::HandleCastError::AssignError(*error, parameters);
      duckdb::FlatVector::SetNull(result, row, true);
      all_converted = false;
    }
  }
  if (source.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR) {
    result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
  }
  return all_converted;
}

std::optional<std::string> to_nanos(timestamp_t micros, int32_t nanos, int64_t& out) {
  duckdb::timestamp_ns_t result;
  if (!Timestamp::TryFromTimestampNanos(micros, nanos, result)) {
    return std::format("{} is outside the range of nanosecond timestamps",
                       Timestamp::ToString(micros));
  }
  out = result.value;
  return std::nullopt;
}

struct ParsedText {
  duckdb::TimestampCastResult status{};
  timestamp_t micros{};
  int32_t nanos = 0;
  bool has_zone = false;
};

ParsedText parse(const string_t& text) {
  ParsedText parsed;
  string_t zone(nullptr, 0);
  bool has_offset = false;
  parsed.status = Timestamp::TryConvertTimestampTZ(text.GetData(), text.GetSize(), parsed.micros,
                                                   true, has_offset, zone, &parsed.nanos);
  parsed.has_zone = Timestamp::IsFinite(parsed.micros) && (has_offset || zone.GetSize() > 0);
  return parsed;
}

bool text_to_zoneless(Vector& source, Vector& result, idx_t count, CastParameters& parameters) {
  const bool in_nanos = result.GetType().id() == duckdb::LogicalTypeId::TIMESTAMP_NS;
  const auto convert = [&](const string_t& text, idx_t,
                           int64_t& out) -> std::optional<std::string> {
    const ParsedText parsed = parse(text);
    if (parsed.status == duckdb::TimestampCastResult::ERROR_RANGE) {
      return Timestamp::RangeError(text);
    }
    if (parsed.status != duckdb::TimestampCastResult::SUCCESS) return Timestamp::FormatError(text);
    if (parsed.has_zone) {
      return std::format(
          "'{}' has a time zone, and TIMESTAMP has none: cast it to TIMESTAMPTZ, and then "
          "convert it with AT TIME ZONE",
          text.GetString());
    }
    out = parsed.micros.value;
    return in_nanos ? to_nanos(parsed.micros, parsed.nanos, out) : std::nullopt;
  };
  return cast_each<string_t>(source, result, count, parameters, convert);
}

bool micros_to_nanos(Vector& source, Vector& result, idx_t count, CastParameters& parameters) {
  return cast_each<timestamp_t>(
      source, result, count, parameters,
      [](timestamp_t micros, idx_t, int64_t& out) { return to_nanos(micros, 0, out); });
}

bool nanos_to_micros(Vector& source, Vector& result, idx_t count, CastParameters& parameters) {
  return cast_each<timestamp_t>(
      source, result, count, parameters, [](timestamp_t nanos, idx_t, int64_t& out) {
        out = Timestamp::IsFinite(nanos) ? floor_div(nanos.value, 1000) : nanos.value;
        return std::optional<std::string>();
      });
}

/// A cast between TIMESTAMPTZ and another type, which knows the session's zone.
struct ZonedCast : duckdb::BoundCastData {
  explicit ZonedCast(duckdb::BoundCastInfo bound) : info(std::move(bound)) {}
  duckdb::unique_ptr<BoundCastData> Copy() const override {
    return duckdb::make_uniq<ZonedCast>(info.Copy());
  }

  static bool run(Vector& source, Vector& result, idx_t count, CastParameters& parameters) {
    const duckdb::BoundCastInfo& info = parameters.cast_data->Cast<ZonedCast>().info;
    CastParameters inner(parameters, info.cast_data.get(), nullptr);
    return info.function(source, result, count, inner);
  }

  duckdb::BoundCastInfo info;
};

bool to_timestamptz_ns(Vector& source, Vector& result, idx_t count, CastParameters& parameters) {
  Vector micros(LogicalType::TIMESTAMP_TZ, count);
  const bool all_converted = ZonedCast::run(source, micros, count, parameters);
  if (source.GetType().id() != duckdb::LogicalTypeId::VARCHAR) {
    return micros_to_nanos(micros, result, count, parameters) && all_converted;
  }
  duckdb::UnifiedVectorFormat texts;
  source.ToUnifiedFormat(count, texts);
  const auto add_nanos = [&](timestamp_t value, idx_t row, int64_t& out) {
    return to_nanos(value, parse(texts.GetData<string_t>()[texts.sel->get_index(row)]).nanos, out);
  };
  return cast_each<timestamp_t>(micros, result, count, parameters, add_nanos) && all_converted;
}

bool from_timestamptz_ns(Vector& source, Vector& result, idx_t count, CastParameters& parameters) {
  Vector micros(LogicalType::TIMESTAMP_TZ, count);
  nanos_to_micros(source, micros, count, parameters);
  return ZonedCast::run(micros, result, count, parameters);
}

bool timestamptz_ns_to_text(Vector& source, Vector& result, idx_t count, CastParameters&) {
  Vector in_utc(LogicalType::TIMESTAMP_NS, nullptr);
  in_utc.Reinterpret(source);
  Vector texts(LogicalType::VARCHAR, count);
  duckdb::VectorOperations::DefaultCast(in_utc, texts, count);
  duckdb::UnaryExecutor::Execute<string_t, string_t>(texts, result, count, [&](string_t text) {
    const std::string plain = text.GetString();
    return duckdb::StringVector::AddString(result,
                                           plain.ends_with("infinity") ? plain : plain + "+00");
  });
  return true;
}

duckdb::BoundCastInfo bind_zoned(duckdb::BindCastInput& input, const LogicalType& source,
                                 const LogicalType& target) {
  if (is_timestamptz_ns(target)) {
    return {to_timestamptz_ns,
            duckdb::make_uniq<ZonedCast>(input.GetCastFunction(source, LogicalType::TIMESTAMP_TZ))};
  }
  return {from_timestamptz_ns,
          duckdb::make_uniq<ZonedCast>(input.GetCastFunction(LogicalType::TIMESTAMP_TZ, target))};
}

/// DuckDB's optimiser takes the two types for one, so a cast between them cannot shift values.
duckdb::BoundCastInfo bind_nanos_to_zoned(duckdb::BindCastInput& input, const LogicalType&,
                                          const LogicalType&) {
  duckdb::Value zone("UTC");
  if (input.context) input.context->TryGetCurrentSetting("TimeZone", zone);
  if (zone.ToString() != "UTC") {
    throw_into_duckdb(Error(ErrorKind::Unsupported,
                            "TIMESTAMP_NS converts to TIMESTAMPTZ_NS only in the zone UTC: RESET "
                            "TimeZone, or cast it to TIMESTAMP first"));
  }
  return duckdb::DefaultCasts::ReinterpretCast;
}

}  // namespace

LogicalType timestamptz_ns_type() {
  LogicalType type = LogicalType::TIMESTAMP_NS;
  type.SetAlias(kTimestampTzNs);
  return type;
}

bool is_timestamptz_ns(const LogicalType& type) {
  return type.id() == duckdb::LogicalTypeId::TIMESTAMP_NS && type.GetAlias() == kTimestampTzNs;
}

void register_timestamps(duckdb::DatabaseInstance& database) {
  duckdb::ExtensionLoader loader(database, "serac");
  const LogicalType zoned = timestamptz_ns_type();
  loader.RegisterType(kTimestampTzNs, zoned);
  loader.RegisterCastFunction(LogicalType::VARCHAR, LogicalType::TIMESTAMP, text_to_zoneless);
  loader.RegisterCastFunction(LogicalType::VARCHAR, LogicalType::TIMESTAMP_NS, text_to_zoneless);

  // The costs make a function take nanoseconds where it can, and else keep the zone.
  const duckdb::cast_function_t relabel = duckdb::DefaultCasts::ReinterpretCast;
  loader.RegisterCastFunction(zoned, LogicalType::TIMESTAMP_NS, relabel, 1);
  loader.RegisterCastFunction(zoned, LogicalType::TIMESTAMP_TZ, nanos_to_micros, 2);
  loader.RegisterCastFunction(LogicalType::TIMESTAMP_NS, zoned, bind_nanos_to_zoned);
  loader.RegisterCastFunction(LogicalType::TIMESTAMP_TZ, zoned, micros_to_nanos, 1);
  loader.RegisterCastFunction(zoned, LogicalType::VARCHAR, timestamptz_ns_to_text);
  loader.RegisterCastFunction(LogicalType::VARCHAR, zoned, bind_zoned);
  for (const LogicalType local : {LogicalType::DATE, LogicalType::TIMESTAMP}) {
    loader.RegisterCastFunction(zoned, local, bind_zoned);
    loader.RegisterCastFunction(local, zoned, bind_zoned, 1);
  }
}

}  // namespace serac::sql
