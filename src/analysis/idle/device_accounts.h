#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/idle/place_tree.h"
#include "analysis/steps/step_log.h"

namespace stint {

// Adds up what devices' time was used for: by call path, by step, and with the first steps apart,
// since only the end tells which of those were warm-up.
class DeviceAccounts {
 public:
  struct Charge {
    uint32_t device;
    Account account;
    int64_t from_ns;
    int64_t to_ns;
    int64_t episode;                        // See LongestEpisodes.
    std::optional<int64_t> launch_ns = {};  // Where the launch says more than the time itself.
  };

  explicit DeviceAccounts(size_t max_bytes);

  StepLog& steps() { return steps_; }

  // A device counts for the steps of the process that last launched work on it.
  void AddLaunch(uint32_t device, uint32_t pid, int64_t launch_ns, const Account& work,
                 int64_t work_ns);
  void Add(const Charge& charge, const Summary& summary);
  // The scope in which a thread waited for autograd's.
  void NoteBackwardPath(uint32_t path) { backward_path_ = path; }

  // Gives the summary its steps and its DeviceTimes. The names are by device.
  void Finish(const std::vector<std::string>& names, const RecordingInfo& info, Summary& summary);

 private:
  struct Total {
    int64_t ns = 0;
    LongestEpisodes episodes;
  };

  struct Key {
    bool operator==(const Key& key) const {
      return account == key.account && device == key.device && steps_begun == key.steps_begun;
    }
    Account account;
    uint32_t device;
    uint32_t steps_begun;  // Up to the first that cannot be warm-up.
  };
  struct KeyHash {
    size_t operator()(const Key& key) const noexcept {
      return AccountHash()(key.account) * 8191 + size_t{key.device} * 8 + key.steps_begun;
    }
  };
  struct Device {
    std::optional<uint32_t> pid;
    size_t steps_reached = 0;  // How many had begun when the latest of its work was launched.
  };

  StepList* StepsOf(uint32_t device);
  Total& TotalFor(const Charge& charge, size_t steps_begun, const Summary& summary);
  void AddToStep(const Charge& charge, int64_t ns, LoggedStep& step);
  void AddWithin(size_t most, Account account, int64_t ns, NsByAccount& sums);
  void ForgetLosses();
  void TellTotals(uint32_t device, const std::string& name, std::optional<size_t> warm_up_steps,
                  int64_t start_ns, Summary& summary) const;
  void TellSlowSteps(StepList& list, int64_t devices, int64_t start_ns, Summary& summary) const;

  StepLog steps_;
  size_t max_totals_;
  size_t max_losses_;
  size_t losses_ = 0;  // Over all steps. It may be too high.
  std::unordered_map<Key, Total, KeyHash> totals_;
  std::vector<Device> devices_;
  uint32_t backward_path_ = Summary::kRootPath;
};

}  // namespace stint
