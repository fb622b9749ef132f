#pragma once

#include "countdown.hpp"
#include "drivers/driver.hpp"

namespace weft::tests {

/// Passes every call on to a real driver, but for the one that its countdown picks.
class FailingDriver : public drivers::Driver {
 public:
  using Memory = drivers::Memory;
  using Queue = drivers::Queue;

  explicit FailingDriver(drivers::Driver& inner) : inner_(inner) {}

  const drivers::Properties& properties() const override { return inner_.properties(); }
  Memory allocate(std::size_t bytes) override {
    const Memory memory = countdown.is_due() ? Memory::None : inner_.allocate(bytes);
    blocks += memory == Memory::None ? 0 : 1;
    return memory;
  }
  void free(Memory memory) noexcept override {
    --blocks;
    inner_.free(memory);
  }
  void upload(Queue queue, Memory to, std::size_t offset, const void* from, std::size_t bytes) override {
    unless_due().upload(queue, to, offset, from, bytes);
  }
  void download(Queue queue, void* to, Memory from, std::size_t offset, std::size_t bytes) override {
    unless_due().download(queue, to, from, offset, bytes);
  }
  void copy(Memory to, std::size_t to_offset, Memory from, std::size_t from_offset, std::size_t bytes) override {
    unless_due().copy(to, to_offset, from, from_offset, bytes);
  }
  std::unique_ptr<drivers::Kernel> build(const std::string& source, const std::string& entry) override {
    return unless_due().build(source, entry);
  }
  void launch(drivers::Kernel& kernel, std::span<const drivers::Argument> arguments,
              const drivers::Grid& grid) override {
    unless_due().launch(kernel, arguments, grid);
  }
  drivers::EventPtr record(Queue queue) override { return unless_due().record(queue); }
  void wait(Queue queue, const drivers::Event& event) override { unless_due().wait(queue, event); }

  Countdown countdown;
  int blocks = 0;  ///< Allocated and not freed.

 private:
  drivers::Driver& unless_due() {
    if (countdown.is_due()) throw drivers::DeviceError(properties().name, "an injected failure");
    return inner_;
  }

  drivers::Driver& inner_;
};

}  // namespace weft::tests
