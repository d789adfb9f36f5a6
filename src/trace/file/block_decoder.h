#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "trace/file/field_reader.h"
#include "trace/model/site_table.h"
#include "trace/model/stream.h"

namespace stint {

// Turns the ops of a file's blocks into events. It trusts nothing that it reads.
class BlockDecoder {
 public:
  explicit BlockDecoder(Stream& stream) : stream_(stream) {}

  // Throws MalformedData, after which the next block can still be decoded.
  void Decode(ByteReader ops, ByteReader times, uint32_t version);

  // Says that events are missing before the next block.
  void NoteGap();

  // How many scopes have been begun, or counted by totals.
  uint64_t scopes() const { return scopes_; }
  uint64_t unknown_records() const { return unknown_records_; }

 private:
  struct TransientSite {
    std::string name;
    std::string file;
    Site site;
  };

  template <uint64_t kFirstBegin>
  void DecodeOps();
  template <uint64_t kFirstBegin>
  bool DecodeRun();
  void DecodeSizedRecord();
  void DecodeRecord(uint64_t kind);
  void DecodeFields(uint64_t kind);
  template <typename Kind>
  void Deliver(Kind value, const Track* track = nullptr);
  void DefineSite();
  void Introduce(uint32_t pid);
  std::pair<std::string, ArgValue> GetArgument();
  std::string_view NextText(size_t& next_new);
  void DecodeValues(bool has_all_texts);

  void Restore(const Site* site, int64_t begin_ns);
  void LoseScopesFrom(size_t position);
  void Select(Track* track);
  Track& Current() const;
  size_t GetPosition();
  void CheckDepth() const;

  Stream& stream_;
  SiteTable known_sites_;
  std::unordered_map<uint64_t, Track*> tracks_;
  std::unordered_set<uint64_t> unsure_tracks_;  // Not seen since a gap.
  uint64_t scopes_ = 0;
  uint64_t unknown_records_ = 0;

  // The block being read.
  FieldReader in_;
  std::deque<TransientSite> transient_sites_;
  size_t first_transient_site_ = 0;
  std::vector<uint8_t> is_unread_;  // By site: whether it is keys of which the sink wants none.
  std::string_view ops_;
  std::vector<uint32_t> texts_;  // Where in the ops each text of a value is.
  Track* current_ = nullptr;
  size_t open_elsewhere_ = 0;  // Open scopes on threads other than the current one.
};

}  // namespace stint
