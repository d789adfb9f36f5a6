// Causes of tail latency, to plant in a service.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <random>
#include <string>
#include <vector>

namespace stint::bench {

// Keeps this thread on a CPU for this long, however often it is preempted.
void Burn(int64_t us);

// Each hook is called for every call of the service, and is told whether to make this one slow.
class Fault {
 public:
  Fault() = default;
  Fault(const Fault&) = delete;
  Fault& operator=(const Fault&) = delete;
  virtual ~Fault() = default;

  virtual void OnWorkerStart() {}
  virtual bool PicksTheTenant() const { return false; }
  // While a request waits for its first stage, and for its second.
  virtual void BeforeWork(bool /*hits*/) {}
  virtual void BetweenStages(bool /*hits*/) {}
  virtual void Work(bool /*hits*/, std::mt19937& /*random*/) {}
};

struct FaultKind {
  std::string name;
  std::string cause;  // What `stint why` should say, and where.
  std::string where;
  bool needs_requests;  // The others run in plain scopes when they are alone.
  std::function<std::unique_ptr<Fault>()> make;
};

// Two for each cause, which work in different ways.
const std::vector<FaultKind>& FaultKinds();

}  // namespace stint::bench
