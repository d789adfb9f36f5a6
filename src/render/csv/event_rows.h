#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_io.h"
#include "base/os/stream_io.h"
#include "trace/model/device_record.h"

namespace stint {

// The text of the event table. A row is PutPlace(), and then the rest by one of the others.
class EventRows {
 public:
  struct Place {
    uint64_t id;
    uint64_t parent_id;  // 0 if it has none.
    std::optional<uint64_t> depth;
  };
  struct Times {
    int64_t begin_ns;
    std::optional<int64_t> end_ns;
    std::optional<int64_t> self_ns;
  };

  explicit EventRows(ByteOutput& output);

  // These make columns for later rows. A thread's id is 0 if only the system's is known.
  static std::string ThreadColumns(const ThreadInfo& thread, std::string_view process);
  static std::string OpColumns(const OpRecord& op);

  void PutPlace(const Place& place);
  void PutHost(std::string_view kind, const Site& site, const Times& times, std::string_view thread,
               uint64_t correlation, const Details* details);
  void PutOp(std::string_view columns);
  void PutNotice(std::string_view sentence);
  void Flush();

 private:
  const std::string& SiteColumns(const Site& site);
  void EndRow();

  ByteOutput& output_;
  ByteWriter text_;
  std::vector<std::string> site_columns_;  // By Site::index.
  size_t site_bytes_ = 0;
  std::string uncached_columns_;
};

}  // namespace stint
