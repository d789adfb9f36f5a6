#include <fmt/format.h>
#include <fmt/ranges.h>
#include <stint/record_event.h>
#include <stint/tensor.h>

#include <algorithm>

#include "device/memory.h"

namespace stint {
namespace {

std::string TensorText(const detail::TensorData& tensor) {
  return fmt::format("a {} tensor of shape {} on {}", DataTypeName(tensor.dtype),
                     detail::ShapeText(tensor.shape), detail::PlaceText(tensor.place));
}

[[noreturn]] void RefuseTensor(const detail::TensorData& tensor, std::string_view why) {
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("cannot make {}: {}", TensorText(tensor), why));
}

detail::TensorData LayOutTensor(DataType dtype, Shape shape, Place place) {
  detail::TensorData tensor{dtype, std::move(shape), std::move(place), 1, nullptr};
  if (tensor.place.device < 0) RefuseTensor(tensor, "the device's number is negative");
  // Zeros count as ones here, so that no product of some of the dimensions overflows either.
  auto most_bytes = static_cast<int64_t>(SizeOf(dtype));
  for (const int64_t dimension : tensor.shape) {
    if (dimension < 0) RefuseTensor(tensor, "a dimension is negative");
    if (__builtin_mul_overflow(most_bytes, std::max<int64_t>(dimension, 1), &most_bytes)) {
      RefuseTensor(tensor, "it is too large");
    }
    tensor.size *= static_cast<size_t>(dimension);
  }
  return tensor;
}

class OwnedTensorData : public detail::TensorData {
 public:
  explicit OwnedTensorData(detail::TensorData layout)
      : TensorData(std::move(layout)),
        memory_(MemoryOf(place)),
        bytes_(size * SizeOf(dtype)),
        place_text_(detail::PlaceText(place)) {
    if (bytes_ == 0) return;
    data = memory_.Allocate(place.device, bytes_);
    RecordMemEvent(data, place_text_, bytes_);
  }
  ~OwnedTensorData() {
    if (bytes_ == 0) return;
    RecordMemEvent(data, place_text_, bytes_, TracerMemEventType::Free);
    memory_.Free(place.device, data);
  }
  OwnedTensorData(const OwnedTensorData&) = delete;
  OwnedTensorData& operator=(const OwnedTensorData&) = delete;

 private:
  DeviceMemory& memory_;
  const size_t bytes_;
  const std::string place_text_;
};

}  // namespace

std::string detail::ShapeText(const Shape& shape) {
  return fmt::format("{{{}}}", fmt::join(shape, ", "));
}

std::string detail::PlaceText(const Place& place) {
  return fmt::format("{}:{}", place.type, place.device);
}

Tensor::Tensor(DataType dtype, Shape shape, Place place)
    : data_(std::make_shared<OwnedTensorData>(
          LayOutTensor(dtype, std::move(shape), std::move(place)))) {}

Tensor Tensor::Borrow(void* data, DataType dtype, Shape shape, Place place) {
  detail::TensorData tensor = LayOutTensor(dtype, std::move(shape), std::move(place));
  if (data == nullptr && tensor.size != 0) RefuseTensor(tensor, "its address is null");
  if (reinterpret_cast<uintptr_t>(data) % SizeOf(dtype) != 0) {
    RefuseTensor(tensor, "its address is not aligned for its type");
  }
  tensor.data = data;
  return Tensor(std::make_shared<detail::TensorData>(std::move(tensor)));
}

void Tensor::RefuseType(DataType wanted) const {
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("cannot use {} as {}", TensorText(*data_), DataTypeName(wanted)));
}

void Tensor::Write(DataType type, const void* values, size_t count, void* stream) const {
  if (type != dtype()) RefuseType(type);
  if (count != size()) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("cannot copy {} values to {}", count, TensorText(*data_)));
  }
  if (count != 0) MemoryOf(place()).CopyFromHost(raw_data(), values, bytes(), {place(), stream});
}

void Tensor::Read(DataType type, void* values, void* stream) const {
  if (type != dtype()) RefuseType(type);
  if (size() != 0) MemoryOf(place()).CopyToHost(values, raw_data(), bytes(), {place(), stream});
}

Tensor Value::AsElements() const {
  if (kind_ != Kind::kNumber) return tensor();
  return Tensor::Borrow(const_cast<uint64_t*>(&number_), dtype_, {});
}

void Value::Refuse(const char* wanted) const {
  const char* const held = kind_ == Kind::kTensor    ? "tensor"
                           : kind_ == Kind::kPointer ? "pointer"
                                                     : DataTypeName(dtype_);
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("cannot use a value of type {} as {}", held, wanted));
}

const Tensor& VariableScope::GetTensor(const std::string& name) const {
  const auto found = values_.find(name);
  if (found == values_.end() || found->second.kind() != Value::Kind::kTensor) {
    throw Error(ErrorCode::kInvalidArgument, "the scope has no tensor [" + name + "]");
  }
  return found->second.tensor();
}

}  // namespace stint
