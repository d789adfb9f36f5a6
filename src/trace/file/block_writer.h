#pragma once

#include <memory>
#include <string_view>

#include "base/byte_io.h"
#include "base/os/stream_io.h"
#include "trace/file/file_format.h"

struct ZSTD_CCtx_s;

namespace stint {

// The framing of a .stint file: its header, and compressed, checksummed blocks.
class BlockWriter {
 public:
  explicit BlockWriter(ByteOutput& output, uint32_t version = file::kVersion);

  void WriteFileHeader();
  // The block's content is the three in turn. Times are noise, which is not worth compressing.
  // In a hurry, nor are the ops.
  void WriteBlock(std::string_view header, std::string_view ops, std::string_view times,
                  bool is_hurried = false);

 private:
  void AppendFrame(std::string_view content, int level);

  ByteOutput& output_;
  uint32_t version_;
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> compressor_;
  ByteWriter block_;
};

}  // namespace stint
