#pragma once

#include "runtime/storage.hpp"

/// Doubly linked lists through Storage::previous and Storage::next. Storage in no list has both null.
namespace weft::runtime {

inline void link_first(Storage*& head, Storage* storage) {
  storage->previous = nullptr;
  storage->next = head;
  if (head != nullptr) head->previous = storage;
  head = storage;
}

/// Does nothing to storage that is in no list.
inline void unlink(Storage*& head, Storage* storage) {
  if (head == storage) head = storage->next;
  if (storage->previous != nullptr) storage->previous->next = storage->next;
  if (storage->next != nullptr) storage->next->previous = storage->previous;
  storage->previous = storage->next = nullptr;
}

/// Null if the list is empty.
inline Storage* unlink_first(Storage*& head) {
  Storage* const first = head;
  if (first != nullptr) unlink(head, first);
  return first;
}

}  // namespace weft::runtime
