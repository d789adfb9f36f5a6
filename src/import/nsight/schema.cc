#include "import/nsight/schema.h"

#include "base/text/text.h"
#include "import/replay/detail_store.h"

namespace stint::nsight {

// The numbers are those of ENUM_NSYS_EVENT_TYPE. Events that were read from an NVTXT file have
// their own.
NvtxKind NvtxKindOf(std::optional<int64_t> event_type) {
  if (!event_type) return NvtxKind::kPushed;
  switch (*event_type) {
    case 34:
    case 65:
      return NvtxKind::kMark;
    case 59:
    case 70:
      return NvtxKind::kPushed;
    case 60:
    case 71:
      return NvtxKind::kStarted;
    case 33:
    case 64:
      return NvtxKind::kCategory;
    case 39:
    case 72:
      return NvtxKind::kThread;
    case 75:
      return NvtxKind::kDomain;
    default:
      return NvtxKind::kOther;
  }
}

std::string StorableText(std::string_view bytes) {
  std::string buffer;
  const std::string valid = ToValidUtf8(WithinTextLimit(bytes, buffer));
  return std::string(WithinTextLimit(valid, buffer));  // Mending may have made it longer.
}

Strings::Strings(Database& database) {
  Rows rows(database, kStringTable);
  const Rows::Column id = rows.Required("id");
  const Rows::Column value = rows.Required("value");
  while (rows.Next()) {
    const std::optional<int64_t> number = rows.Integer(id);
    const std::optional<std::string_view> text = rows.Text(value);
    if (number && text) texts_[*number] = StorableText(*text);
  }
}

std::string_view Strings::Find(std::optional<int64_t> id, std::string_view otherwise) const {
  const auto found = id ? texts_.find(*id) : texts_.end();
  return found == texts_.end() ? otherwise : found->second;
}

Rows::Column KernelNameColumn(Rows& kernels) {
  const Rows::Column full = kernels.Optional("demangledName");
  return full != Rows::kMissing ? full : kernels.Required("shortName");
}

}  // namespace stint::nsight
