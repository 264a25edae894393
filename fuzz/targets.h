#pragma once

#include <string_view>

// Each takes any bytes. It may return or throw serac::Error; anything else is a finding.

namespace serac::fuzz {

void avro_file(std::string_view input);
void encrypted_stream(std::string_view input);
void hive_file(std::string_view input);
void manifest_file(std::string_view input);
void metadata_file(std::string_view input);
void parquet_file(std::string_view input);
void puffin_file(std::string_view input);
void records(std::string_view input);
void rest_requests(std::string_view input);
void sql_text(std::string_view input);
void values(std::string_view input);

}  // namespace serac::fuzz
