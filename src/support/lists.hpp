#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <vector>

namespace weft {

template <class T>
std::vector<T> take(const std::vector<T>& list, std::size_t count) {
  return {list.begin(), list.begin() + static_cast<std::ptrdiff_t>(count)};
}

template <class T>
std::vector<T> drop(const std::vector<T>& list, std::size_t count) {
  return {list.begin() + static_cast<std::ptrdiff_t>(count), list.end()};
}

template <class T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

template <class T>
std::vector<T> joined(std::vector<T> list, const std::vector<T>& more) {
  append(list, more);
  return list;
}

/// Calls `function` on the elements in order.
template <class T, class Function>
auto mapped(const std::vector<T>& list, Function function) {
  std::vector<std::decay_t<std::invoke_result_t<Function, const T&>>> results;
  results.reserve(list.size());
  for (const T& element : list) results.push_back(function(element));
  return results;
}

template <class T>
bool contains(const std::vector<T>& list, const T& element) {
  return std::find(list.begin(), list.end(), element) != list.end();
}

}  // namespace weft
