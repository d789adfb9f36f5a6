#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stint {

// One rank's way to the others, for the length of one collective call.
class Peers {
 public:
  virtual ~Peers() = default;

  virtual uint32_t rank() const = 0;
  virtual uint32_t size() const = 0;
  // Messages between two ranks keep their order. Both throw rather than wait for ever.
  virtual void Send(uint32_t to, std::string_view message) = 0;
  virtual std::string Receive(uint32_t from) = 0;
};

}  // namespace stint
