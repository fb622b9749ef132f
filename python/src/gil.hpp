#pragma once

#include <functional>

namespace weft::python {

/// Does `work`, which must not touch Python, while other Python threads run.
void without_gil(const std::function<void()>& work);

/// The same, but on the main thread Ctrl-C stops the runs that `work` makes, and Python's handler is then called. If
/// that raises nothing, `work` starts again.
void interruptibly(const std::function<void()>& work);

}  // namespace weft::python
