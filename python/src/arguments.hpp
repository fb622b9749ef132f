#pragma once

#include <memory_resource>

#include "dlpack.hpp"
#include "tracing.hpp"

namespace weft::python {

/// All about a call's arguments that its trace may depend on.
struct Signature {
  /// A Layout, without its object and parts.
  struct Node {
    Layout::Kind kind;
    ScalarType element = ScalarType::Bool;
    std::uint8_t rank = 0;
    bool weak = false;
    std::uint32_t parts = 0;

    bool operator==(const Node&) const = default;
  };

  /// Static objects must have the same type, and compare and print alike. Comparing them may run Python code.
  bool matches(const Signature& other) const;
  /// Of the positional arguments and of the keywords.
  std::pair<Layout, Layout> layouts() const;

  std::pmr::vector<Node> nodes;                ///< Each before its parts.
  std::pmr::vector<nanobind::object> objects;  ///< Of the nodes that have one.
  std::size_t hash = 0;
};

/// What a function has of names for its parameters, and which of them are static.
struct Parameters {
  nanobind::tuple names;    ///< Of the positional ones, with None for one that cannot be a keyword.
  nanobind::tuple statics;  ///< Positions and names.
};

/// The data and the signature of one call. A call with few arguments allocates nothing here.
class Arguments {
 public:
  /// `keywords` is a dict or null. Those that could have been positional are taken as if they had been.
  Arguments(const Parameters& parameters, nanobind::handle positional, nanobind::handle keywords);
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  ~Arguments();

  const Signature& signature() const { return signature_; }
  std::pmr::vector<runtime::Datum>& data() { return data_; }
  /// The first that an argument has, or null.
  runtime::Device* home() const { return home_; }

  /// After a run, without the GIL: replaces results that are another library's memory by copies, and waits until no
  /// device reads that memory.
  void let_go(std::span<runtime::Datum> results);

 private:
  void add_argument(nanobind::handle object, nanobind::handle label, bool is_static);
  void add(nanobind::handle object);
  void add_number(nanobind::handle object);
  bool add_buffer(nanobind::handle object);
  void add_array(const Array& array);
  void add_converted(nanobind::handle object);
  void add_static(nanobind::handle object);
  void add_parts(Layout::Kind kind, nanobind::handle object, nanobind::handle parts, int rank = 0);
  void add_node(const Signature::Node& node);
  void add_object(nanobind::handle object);
  nanobind::object ask_package(const char* function, nanobind::handle object) const;

  alignas(runtime::Datum) std::array<std::byte, 4096> bytes_;
  std::pmr::monotonic_buffer_resource memory_{bytes_.data(), bytes_.size()};
  std::pmr::vector<nanobind::object> owners_{&memory_};
  std::vector<CudaArray> cuda_arrays_;
  std::pmr::vector<runtime::Datum> data_{&memory_};
  Signature signature_{decltype(Signature::nodes)(&memory_), decltype(Signature::objects)(&memory_)};
  runtime::Device* home_ = nullptr;
  nanobind::handle label_;  ///< The name or position of the argument at hand.
  int depth_ = 0;
};

}  // namespace weft::python
