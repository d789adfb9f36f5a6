#include "integrations/torch/input_shapes.h"

#include <c10/util/SmallVector.h>
#include <stint/record_event.h>

#include <algorithm>
#include <forward_list>
#include <string>

namespace stint::libtorch {
namespace {

class ShapeList {
 public:
  void AddInput(const c10::IValue& input) {
    if (!input.isList()) return AddTensor(input);
    const size_t first = shapes_.size();
    for (const c10::IValue& item : input.toListRef()) AddTensor(item);
    FoldIfAlike(first);
  }

  InputShapes shapes() const { return {shapes_.data(), shapes_.size()}; }
  // One for each shape, as in "float, long int".
  std::string types() const {
    std::string text;
    for (const caffe2::TypeMeta& type : types_) {
      text.append(text.empty() ? "" : ", ").append(type.name().data(), type.name().size());
    }
    return text;
  }

 private:
  static constexpr size_t kLongList = 5;

  void AddTensor(const c10::IValue& input) {
    if (!input.isTensor()) return;
    const at::Tensor& tensor = input.toTensor();
    // sizes() throws for a nested or a symbolic tensor.
    if (!tensor.defined() || tensor.is_nested() ||
        tensor.unsafeGetTensorImpl()->has_symbolic_sizes_strides()) {
      return;
    }
    const c10::IntArrayRef sizes = tensor.sizes();
    shapes_.push_back({"", {sizes.data(), sizes.size()}});
    types_.push_back(tensor.dtype());
  }

  // Every DataLoader stacks a batch of equal samples. They read "64 times: [3, 32, 32]".
  void FoldIfAlike(size_t first) {
    const size_t count = shapes_.size() - first;
    const auto is_alike = [&](const InputShape& shape) {
      const auto& dims = shapes_[first].dims;
      return std::equal(dims.begin(), dims.end(), shape.dims.begin(), shape.dims.end());
    };
    if (count < kLongList || !std::all_of(shapes_.begin() + first, shapes_.end(), is_alike)) return;
    shapes_.pop_back_n(count - 1);
    types_.pop_back_n(count - 1);
    shapes_.back().name = labels_.emplace_front(std::to_string(count) + " times");
  }

  c10::SmallVector<InputShape, 16> shapes_;
  c10::SmallVector<caffe2::TypeMeta, 16> types_;
  std::forward_list<std::string> labels_;
};

}  // namespace

void RecordInputShapes(c10::ArrayRef<const c10::IValue> inputs, std::string_view name,
                       int level) noexcept {
  try {
    ShapeList list;
    for (const c10::IValue& input : inputs) list.AddInput(input);
    RecordOpInfoSupplement(name, list.shapes(), {{"input_types", list.types()}}, level);
  } catch (const std::exception&) {
    // A subclass of Tensor has refused to give its sizes. A partial list would mislead.
    RecordOpInfoSupplement(name, {}, {}, level);
  }
}

}  // namespace stint::libtorch
