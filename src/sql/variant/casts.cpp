#include "sql/variant/casts.h"

#include <duckdb/common/operator/cast_operators.hpp>
#include <duckdb/common/types/timestamp.hpp>
#include <duckdb/function/cast/cast_function_set.hpp>

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/function/cast_rules.hpp>
#include "base/error.h"
#include "sql/errors.h"
#include "sql/timestamps.h"
#include "sql/variant/vectors.h"
#include "text/json_variant.h"
#include "variant/json_text.h"

namespace serac::sql {
namespace {

using duckdb::CastParameters;
using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::Vector;

void keep_constant(const Vector& source, Vector& result) {
  if (source.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR) {
    result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
  }
}

idx_t distinct_rows(const Vector& source, idx_t count) {
  return source.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR ? std::min<idx_t>(count, 1)
                                                                       : count;
}

/// `encode` takes a value and a builder, and throws an Error if it is bad.
template <typename Source, typename Encode>
bool cast_to_variants(Vector& source, Vector& result, idx_t count, CastParameters& parameters,
                      const Encode& encode) {
  duckdb::UnifiedVectorFormat input;
  source.ToUnifiedFormat(count, input);
  const auto* values = duckdb::UnifiedVectorFormat::GetDataUnsafe<Source>(input);
  // A new vector, since one that is used again may still hold the lists of earlier rows.
  Vector variants(result.GetType(), std::max<idx_t>(count, 1));
  VariantBuilder builder;
  VariantVectorWriter writer;
  bool all_converted = true;
  for (idx_t row = 0; row < distinct_rows(source, count); ++row) {
    const idx_t index = input.sel->get_index(row);
    try {
      if (input.validity.RowIsValid(index)) {
        writer.put(encode(values[index], builder), variants, row);
        continue;
      }
    } catch (const Error& error) {
      duckdb::HandleCastError::AssignError(error.what(), parameters);
      all_converted = false;
    }
    FlatVector::SetNull(variants, row, true);
  }
  result.Reference(variants);
  keep_constant(source, result);
  return all_converted;
}

bool json_to_variant(Vector& source, Vector& result, idx_t count, CastParameters& parameters) {
  text::JsonTree tree(kMaxVariantDepth);
  return cast_to_variants<duckdb::string_t>(
      source, result, count, parameters,
      [&](const duckdb::string_t& json, VariantBuilder& builder) {
        return text::to_variant(tree.parse({json.GetData(), json.GetSize()}), builder);
      });
}

bool zoned_nanos_to_variant(Vector& source, Vector& result, idx_t count,
                            CastParameters& parameters) {
  return cast_to_variants<int64_t>(source, result, count, parameters,
                                   [](int64_t nanos, VariantBuilder& builder) {
                                     builder.add_integer(VariantKind::TimestampTzNs, nanos);
                                     return builder.finish();
                                   });
}

/// As text, a variant's null is NULL, and a string has no quotes.
bool variant_to_text(Vector& source, Vector& result, idx_t count, CastParameters&) {
  const bool is_json = result.GetType().IsJSONType();
  VariantVectorReader variants(source, count, VariantVectorReader::Foreign::AsText);
  result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
  called_by_duckdb([&] {
    VariantReader reader;
    std::string text;
    for (idx_t row = 0; row < distinct_rows(source, count); ++row) {
      if (variants.is_null(row)) {
        FlatVector::SetNull(result, row, true);
        continue;
      }
      const VariantView value = reader.read(variants.encode(row));
      text.clear();
      is_json ? append_variant_json(text, value) : void(text = variant_text(value));
      FlatVector::SetNull(result, row, !is_json && value.kind() == VariantKind::Null);
      FlatVector::GetData<duckdb::string_t>(result)[row] =
          duckdb::StringVector::AddString(result, text);
    }
  });
  keep_constant(source, result);
  return true;
}

/// Two casts, through a type between the source and the target.
struct TwoCasts final : duckdb::BoundCastData {
  TwoCasts(LogicalType between, duckdb::BoundCastInfo into, duckdb::BoundCastInfo onward)
      : middle(std::move(between)), first(std::move(into)), second(std::move(onward)) {}

  duckdb::unique_ptr<BoundCastData> Copy() const override {
    return duckdb::make_uniq<TwoCasts>(middle, first.Copy(), second.Copy());
  }

  static bool run_one(const duckdb::BoundCastInfo& cast, Vector& source, Vector& result,
                      idx_t count, CastParameters& outer) {
    duckdb::CastLocalStateParameters setting(nullptr, cast.cast_data.get());
    const auto state = cast.init_local_state ? cast.init_local_state(setting) : nullptr;
    CastParameters parameters(outer, cast.cast_data.get(), state.get());
    return cast.function(source, result, count, parameters);
  }

  static bool run(Vector& source, Vector& result, idx_t count, CastParameters& parameters) {
    const auto& casts = parameters.cast_data->Cast<TwoCasts>();
    Vector halfway(casts.middle, std::max<idx_t>(count, 1));
    const bool all_converted = run_one(casts.first, source, halfway, count, parameters);
    return run_one(casts.second, halfway, result, count, parameters) && all_converted;
  }

  LogicalType middle;
  duckdb::BoundCastInfo first;
  duckdb::BoundCastInfo second;
};

/// JSON inside a struct, list or map becomes a variant first, by the cast that keeps its numbers.
duckdb::BoundCastInfo bind_nested_to_variant(duckdb::BindCastInput& input, const LogicalType& from,
                                             const LogicalType& to) {
  if (!duckdb::TypeVisitor::Contains(from,
                                     [](const LogicalType& type) { return type.IsJSONType(); })) {
    return duckdb::DefaultCasts::GetDefaultCastFunction(input, from, to);
  }
  const LogicalType middle = duckdb::TypeVisitor::VisitReplace(
      from, [&](const LogicalType& type) { return type.IsJSONType() ? to : type; });
  duckdb::BoundCastInfo onward = duckdb::DefaultCasts::GetDefaultCastFunction(input, middle, to);
  return {TwoCasts::run, duckdb::make_uniq<TwoCasts>(middle, input.GetCastFunction(from, middle),
                                                     std::move(onward))};
}

}  // namespace

void register_variant_casts(duckdb::DatabaseInstance& database) {
  duckdb::CastFunctionSet& casts = duckdb::CastFunctionSet::Get(database);
  const auto replace = [&](const LogicalType& from, const LogicalType& to,
                           duckdb::cast_function_t cast) {
    casts.RegisterCastFunction(from, to, cast, casts.ImplicitCastCost(nullptr, from, to));
  };
  const LogicalType variant = LogicalType::VARIANT();
  replace(LogicalType::JSON(), variant, json_to_variant);
  replace(timestamptz_ns_type(), variant, zoned_nanos_to_variant);
  replace(variant, LogicalType::JSON(), variant_to_text);
  replace(variant, LogicalType::VARCHAR, variant_to_text);

  // DuckDB would pick an integer for sum(v.price), and round each value to it.
  duckdb::vector<LogicalType> numbers = LogicalType::Numeric();
  numbers.insert(numbers.end(), {LogicalType::BOOLEAN, LogicalType::BIGNUM, LogicalType::BIT,
                                 LogicalType::INTERVAL});
  for (const LogicalType& number : numbers) {
    casts.RegisterCastFunction(variant, number, duckdb::DefaultCasts::GetDefaultCastFunction, -1);
  }
  for (const LogicalType& nested :
       {LogicalType::STRUCT({{"any", LogicalType::ANY}}), LogicalType::LIST(LogicalType::ANY),
        LogicalType::MAP(LogicalType::ANY, LogicalType::ANY)}) {
    casts.RegisterCastFunction(nested, variant, bind_nested_to_variant,
                               duckdb::CastRules::ImplicitCast(nested, variant));
  }
}

}  // namespace serac::sql
