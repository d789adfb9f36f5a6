#pragma once

#include <sys/types.h>

namespace stint {

// Tells a signal that was sent to the whole process group from one sent to this process alone,
// which the signal itself does not say. It is a process in the group that only collects signals.
class GroupWitness {
 public:
  // The signals must be blocked.
  GroupWitness();
  ~GroupWitness();
  GroupWitness(const GroupWitness&) = delete;
  GroupWitness& operator=(const GroupWitness&) = delete;

  bool HasAlsoReceived(int signal_number) const;

 private:
  pid_t process_ = -1;
  int socket_ = -1;
};

}  // namespace stint
