#pragma once

#include <string>
#include <utility>

namespace stint {

// Success, or a message that names what went wrong.
class [[nodiscard]] Status {
 public:
  Status() = default;
  explicit Status(std::string error) : message_(std::move(error)) {}

  bool ok() const { return message_.empty(); }
  const std::string& message() const { return message_; }

 private:
  std::string message_;
};

}  // namespace stint
