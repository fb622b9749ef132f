#pragma once

#include "arguments.hpp"
#include "compile/program.hpp"

namespace weft::python {

/// A function as it was traced and compiled for one signature.
class Specialisation {
 public:
  Specialisation(nanobind::handle function, const Signature& signature, const compile::Options& options);

  const Signature& signature() const { return signature_; }
  const compile::Program& program() const { return *program_; }

  nanobind::object run(Arguments& arguments) const;
  /// What `weft explain` prints. The options must time kernels.
  std::string explain(Arguments& arguments) const;

  /// For Python's collector of cycles.
  int traverse(visitproc visit, void* arg) const;

 private:
  Signature signature_;
  Layout result_;
  std::size_t result_count_ = 0;
  bool is_shallow_ = false;
  std::vector<runtime::Datum> constants_;
  runtime::Device* home_ = nullptr;  ///< Of its results, if it is held to a CUDA device.
  std::unique_ptr<compile::Program> program_;
};

}  // namespace weft::python
