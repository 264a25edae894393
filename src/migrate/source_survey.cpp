#include "migrate/source_survey.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <unordered_set>

#include "base/cancellation.h"
#include "base/error.h"

namespace serac::hive {
namespace {

/// A file without an end is taken for damaged once nobody has written to it for so long.
constexpr int64_t kQuietMs = 10 * 60'000;
constexpr int64_t kTextSampleBytes = 4096;
/// Hive leaves ORC's magic bytes alone in an empty bucket.
constexpr int64_t kEmptyBucketBytes = 3;

enum class Outcome : uint8_t { Taken, Empty, Unfinished };

/// Text may start with a format's magic bytes: "ORCHID", "PARENT".
bool looks_like_text(const InputFile& file) {
  const std::string start = file.read(0, std::min(file.size(), kTextSampleBytes));
  return !start.contains('\0') && !start.contains("avro.schema") &&
         (start.contains('\n') || file.size() > kTextSampleBytes);
}

class Surveyor {
 public:
  Surveyor(const Context& context, const HiveTable& source, const SurveyOptions& options)
      : context_(context), source_(source), options_(options) {}

  /// Thread-safe.
  Outcome survey(SurveyedFile& file) {
    const std::string& location = file.source.location;
    try {
      const auto input = context_.io->open(location);
      if (input->size() != file.source.size) return Outcome::Unfinished;
      return decoding("file", location, [&] { return survey(*input, file); });
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::NotFound && options_.skips_missing) return Outcome::Empty;
      const bool is_recent = context_.runtime->now_ms() - file.source.modified_ms < kQuietMs;
      if (error.kind() == ErrorKind::Corrupt && is_recent) return Outcome::Unfinished;
      throw;
    }
  }

  const Shape& shape(size_t place) const { return shapes_[place]; }

 private:
  Outcome survey(const InputFile& input, SurveyedFile& file) {
    const std::optional<FileFormat> format = detect_format(input);
    if (source_.format && format != source_.format) {
      fail(ErrorKind::Unsupported, "it is not {}", file_format_name(*source_.format));
    }
    if (!format && !options_.takes_text) {
      fail(ErrorKind::Unsupported,
           "it is not Parquet, ORC or Avro, so it cannot be adopted; `serac migrate --rewrite` "
           "copies Hive's text and SequenceFiles. For CSV with headers, use CREATE TABLE t AS FROM "
           "read_csv('{}/**/*.csv')",
           source_.folder);
    }
    if (!format) return Outcome::Taken;
    if (input.size() == kEmptyBucketBytes) return Outcome::Empty;
    FileSurvey found;
    try {
      found = survey_file(input, *format);
    } catch (...) {
      if (options_.takes_text && looks_like_text(input)) return Outcome::Taken;
      throw;
    }
    file.rows = found.rows;
    file.split_offsets = std::move(found.split_offsets);
    file.metrics = std::move(found.metrics);
    file.shape = place_of(
        Shape{*format, std::move(found.fields), found.has_field_ids, std::move(found.quirks)});
    return file.rows == 0 ? Outcome::Empty : Outcome::Taken;
  }

  size_t place_of(Shape shape) {
    const std::lock_guard lock(mutex_);
    for (size_t place = shapes_.size(); place-- > 0;) {
      const Shape& known = shapes_[place];
      if (known.format == shape.format && known.has_field_ids == shape.has_field_ids &&
          known.fields == shape.fields && known.quirks == shape.quirks) {
        return place;
      }
    }
    shapes_.push_back(std::move(shape));
    return shapes_.size() - 1;
  }

  const Context& context_;
  const HiveTable& source_;
  const SurveyOptions& options_;
  std::mutex mutex_;
  std::vector<Shape> shapes_;
};

/// Hive has one format for a partition, so text beside other files is no table's rows.
void check_text_is_alone(FileIO& io, const HiveTable& source, const SourceSurvey& survey) {
  const auto refuse = [](const SourceFile& text, const SourceFile& other) {
    fail(ErrorKind::Invalid, "'{}' is not Parquet, ORC or Avro, though '{}' beside it is",
         text.location, other.location);
  };
  std::map<size_t, const SurveyedFile*> firsts;
  for (const SurveyedFile& file : survey.files) {
    const SurveyedFile* first = firsts.try_emplace(file.source.partition, &file).first->second;
    if (first->shape.has_value() == file.shape.has_value()) continue;
    refuse((file.shape ? first : &file)->source, (file.shape ? &file : first)->source);
  }
  // One of the files that earlier runs took speaks for the rest.
  std::unordered_set<std::string_view> surveyed;
  for (const SurveyedFile& file : survey.files) surveyed.insert(file.source.location);
  for (const SourceFile& file : source.files) {
    const auto first = firsts.find(file.partition);
    if (first == firsts.end() || first->second->shape || surveyed.contains(file.location) ||
        file.size == kEmptyBucketBytes) {
      continue;
    }
    const auto input = io.open(file.location);
    if (detect_format(*input) && !looks_like_text(*input)) refuse(first->second->source, file);
    firsts.erase(first);
  }
}

}  // namespace

SourceSurvey survey_source(const Context& context, const HiveTable& source,
                           std::vector<SourceFile> files, const SurveyOptions& options,
                           std::vector<std::string>& notices) {
  std::vector<SurveyedFile> surveyed(files.size());
  std::vector<Outcome> outcomes(files.size());
  Surveyor surveyor(context, source, options);
  context.runtime->pool.for_each(files.size(), [&](size_t i) {
    throw_if_stopped(options.stop);
    surveyed[i].source = std::move(files[i]);
    outcomes[i] = surveyor.survey(surveyed[i]);
  });

  const bool has_rows = std::ranges::contains(outcomes, Outcome::Taken);
  SourceSurvey survey;
  survey.files.reserve(surveyed.size());
  std::map<size_t, size_t> places;
  for (size_t i = 0; i < surveyed.size(); ++i) {
    SurveyedFile& file = surveyed[i];
    if (outcomes[i] == Outcome::Unfinished) {
      notices.push_back(std::format(
          "Left '{}' for the next run: it seems to be still being written", file.source.location));
    }
    if (file.shape && (outcomes[i] == Outcome::Taken || !has_rows)) {
      const auto [place, is_new] = places.try_emplace(*file.shape, places.size());
      if (is_new) {
        survey.shapes.emplace_back(surveyor.shape(*file.shape)).example = file.source.location;
      }
      file.shape = place->second;
    }
    if (outcomes[i] != Outcome::Taken) continue;
    survey.has_text = survey.has_text || !file.shape;
    survey.files.push_back(std::move(file));
  }
  if (survey.has_text) check_text_is_alone(*context.io, source, survey);
  return survey;
}

std::shared_ptr<InputFile> open_unchanged(FileIO& io, const SourceFile& file) {
  auto input = io.open(file.location);
  if (input->size() != file.size) {
    fail(ErrorKind::Conflict,
         "'{}' changed while it was being migrated; run again once it is whole", file.location);
  }
  return input;
}

}  // namespace serac::hive
