#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "base/os/stream_io.h"

struct z_stream_s;

namespace stint {

// Compresses what it is given into another output. Errors throw Failure.
class GzipOutput final : public ByteOutput {
 public:
  explicit GzipOutput(ByteOutput& output);
  ~GzipOutput() override;
  GzipOutput(const GzipOutput&) = delete;
  GzipOutput& operator=(const GzipOutput&) = delete;

  void Write(std::string_view bytes) override;
  // Call it once, last.
  void Finish();

 private:
  void Deflate(std::string_view bytes, int flush);

  ByteOutput& output_;
  std::vector<char> buffer_;
  std::unique_ptr<z_stream_s> stream_;
};

}  // namespace stint
