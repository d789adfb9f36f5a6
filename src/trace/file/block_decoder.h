#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/byte_io.h"
#include "trace/model/site_table.h"
#include "trace/model/stream.h"

namespace stint {

// Turns the ops of a file's blocks into events. It trusts nothing that it reads.
class BlockDecoder {
 public:
  explicit BlockDecoder(Stream& stream) : stream_(stream) {}

  // Throws MalformedData, after which the next block can still be decoded.
  void Decode(ByteReader ops, ByteReader times);

  // Says that events are missing before the next block.
  void NoteGap();

  // How many scopes have been begun, or counted by totals.
  uint64_t scopes() const { return scopes_; }

 private:
  struct TransientSite {
    std::string name;
    Site site;
  };

  bool DecodeRun(ByteReader& ops, ByteReader& times);
  void DecodeOp(uint64_t op, ByteReader& ops, ByteReader& times);
  void DefineSite(ByteReader& ops);
  void Introduce(uint32_t pid, ByteReader& ops, ByteReader& times);
  void Restore(const Site* site, int64_t begin_ns);
  void LoseScopesFrom(size_t position);
  void Select(Track* track);
  void DecodeArgument(ByteReader& ops);
  void DecodeMemory(ByteReader& ops, ByteReader& times);
  void DecodeFlow(ByteReader& ops, ByteReader& times);
  void DecodePathTotals(ByteReader& ops);
  void DecodeDeviceCall(ByteReader& ops, ByteReader& times);
  void DecodeDeviceOp(ByteReader& ops, ByteReader& times);
  void DecodeGraphNode(ByteReader& ops, ByteReader& times);
  void DecodeOpTotals(ByteReader& ops);
  void DecodePoint(bool is_metric, ByteReader& ops, ByteReader& times);
  void DecodeCounter(ByteReader& ops);
  void DecodeMetric(ByteReader& ops);

  Track& Current() const;
  const Site& SiteAt(uint64_t number) const;
  size_t GetPosition(ByteReader& ops) const;
  int64_t NextTime(ByteReader& times);
  int64_t GetOffset(ByteReader& times);
  uint64_t GetKey(ByteReader& ops);
  int64_t GetDeviceTime(ByteReader& times);
  uint64_t GetCorrelation(ByteReader& ops);
  void CheckDepth() const;

  Stream& stream_;
  SiteTable known_sites_;
  std::unordered_map<uint64_t, Track*> tracks_;
  std::unordered_set<uint64_t> unsure_tracks_;  // Not seen since a gap.
  uint64_t scopes_ = 0;

  // The block being read.
  std::vector<const Site*> sites_;
  std::deque<TransientSite> transient_sites_;
  size_t first_transient_site_ = 0;
  Track* current_ = nullptr;
  size_t open_elsewhere_ = 0;  // Open scopes on threads other than the current one.
  int64_t clock_ns_ = 0;
  uint64_t last_key_ = 0;
  int64_t device_clock_ns_ = 0;
  uint64_t last_correlation_ = 0;
};

}  // namespace stint
