#include "sql/variant/casts.h"

#include <duckdb/common/operator/cast_operators.hpp>
#include <duckdb/common/types/timestamp.hpp>
#include <duckdb/function/cast/cast_function_set.hpp>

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
}

}  // namespace serac::sql
