#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/byte_io.h"
#include "base/os/stream_io.h"
#include "trace/model/device_record.h"
#include "trace/model/per_site.h"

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
               uint64_t correlation, ArgumentList args);
  void PutOp(std::string_view columns);
  void PutNotice(std::string_view sentence, int64_t time_ns, uint32_t pid);
  void Flush();

 private:
  void EndRow();

  ByteOutput& output_;
  ByteWriter text_;
  TextPerSite site_columns_;
};

}  // namespace stint
