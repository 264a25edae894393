#include <algorithm>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/text.h"
#include "ingest/ledger.h"
#include "ingest/tables.h"
#include "serac/ingest.h"
#include "spec/time_text.h"
#include "table/internals.h"

namespace serac {

WaitResult wait_for_watermark(const Catalog& catalog, std::string_view table,
                              const WaitOptions& options) {
  constexpr int64_t kStepMs = 50;
  constexpr int64_t kLongestPauseMs = 1000;
  const std::optional<int64_t> until = parse_temporal(TypeId::TimestampTz, trim(options.until));
  if (!until) {
    fail(ErrorKind::Invalid,
         "--until takes a time such as 2026-03-01 or 2026-03-01T06:00:00+01:00, not '{}'",
         options.until);
  }
  CatalogBackend& backend = *Internals::backend(catalog);
  const Runtime& runtime = *backend.context().runtime;
  const TableId id = TableId::parse(table);
  const int64_t start = runtime.now_ms();
  const auto is_over = [&] {
    return options.timeout && runtime.now_ms() - start >= options.timeout->count();
  };
  for (int64_t pause = kStepMs;; pause = std::min(pause + kStepMs, kLongestPauseMs)) {
    const std::optional<int64_t> watermark =
        ingestion::Ledger::of(ingestion::state_of(backend, id)).watermark;
    if (watermark >= until || is_over()) {
      return {watermark >= until,
              watermark ? format_temporal(TypeId::TimestampTz, *watermark) : ""};
    }
    for (int64_t waited = 0; waited < pause && !is_over(); waited += kStepMs) {
      throw_if_stopped(options.stop);
      runtime.sleep(kStepMs);
    }
  }
}

}  // namespace serac
