#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "analysis/attribution/attributor.h"
#include "trace/model/sink.h"

namespace stint {

// A base for a sink that wants each scope with its parent, and device work with its launchers. It
// hides edges and detaching: every scope gets one BeginScope() and one EndScope().
class AttributingSink : public Sink, protected AttributionLedger {
 public:
  void OnStart(const RecordingInfo& info) override;
  void OnThread(const Track& track) override;
  void OnThreadEnd(const Track& track) override;
  void OnEdges(const Track& track, Edges edges) override;
  void OnDetach(const Track& track, size_t position) override;
  void OnEnd(const ScopeEnd& end) override;
  void OnRecord(const Record& record) override;
  void OnFinish(const Tally& /*tally*/) override { attributor_.Finish(); }

 protected:
  // Where a scope began. The low half of its id is its ScopeTag's id, and a thread's key is its id.
  struct Nesting {
    uint64_t id;
    uint64_t parent_id;  // 0 if it has none.
    uint64_t depth;
  };

  explicit AttributingSink(size_t max_bytes) : attributor_(*this, max_bytes) {}

  // Returns an id for the scope, which is not 0.
  virtual uint64_t BeginScope(const Track& track, const Site& site, int64_t begin_ns,
                              uint64_t parent_id) = 0;
  virtual void EndScope(const Nesting& /*nesting*/, const ScopeEnd& /*end*/) {}
  // Returns the id of its ticket, which comes back by AddOp() when its launchers are known.
  virtual uint32_t HoldOp(const OpRecord& op) = 0;

  Identity Identify(const ScopeTag& scope) override { return {scope.id, 0, 0}; }
  uint64_t AddBareThread(uint32_t /*os_id*/) override { return 0; }
  void AddShare(uint64_t /*thread*/, const ScopeTag& /*scope*/,
                const DeviceShare& /*share*/) override {}

  bool traces_devices() const { return traces_devices_; }

 private:
  Nesting Remove(const Track& track, size_t position);

  Attributor attributor_;
  bool traces_devices_ = false;
  PerTrack<std::vector<Nesting>> open_;
  std::unordered_map<uint64_t, Nesting> detached_;  // By key.
  std::vector<uint32_t> edge_ids_;
};

}  // namespace stint
