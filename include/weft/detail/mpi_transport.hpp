#pragma once

// All of Weft's calls of MPI. They are in a header, so that a program may bring any MPI and libweft.so needs none.

#include <mpi.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>
#include <weft/detail/transport.hpp>
#include <weft/error.hpp>

namespace weft::detail {

class MpiTransport final : public Transport {
 public:
  /// Works on a duplicate, so its messages never meet the host's. Initialises MPI if the host has not.
  /// `threaded_level` is the least at which a thread of Weft's may call MPI. It is lower if no other code does.
  explicit MpiTransport(MPI_Comm original, int threaded_level = MPI_THREAD_MULTIPLE) : threaded_level_(threaded_level) {
    if (is_finalised()) throw Error("error: MPI has been finalised");
    if (original == MPI_COMM_NULL) throw Error("error: the communicator is MPI_COMM_NULL");
    initialise_once(threaded_level);
    int joins_two_groups = 0;
    MPI_Comm_test_inter(original, &joins_two_groups);
    if (joins_two_groups != 0) throw Error("error: an intercommunicator cannot run a program");
    if (MPI_Comm_dup(original, &communicator_) != MPI_SUCCESS) throw Error("error: MPI_Comm_dup failed");
    // No later call needs a check. After an error of MPI's own there would be no way to tell the others.
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
    MPI_Query_thread(&thread_level_);
    find_seat();
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport() override {
    if (why_unusable() == nullptr) MPI_Comm_free(&communicator_);
  }

  Seat seat() const override { return seat_; }
  bool allows_any_thread() const override { return thread_level_ >= threaded_level_; }

  const char* why_unusable() const override {
    if (is_finalised()) return "MPI has been finalised";
    int is_allowed = 1;
    if (thread_level_ < MPI_THREAD_SERIALIZED) MPI_Is_thread_main(&is_allowed);
    return is_allowed != 0 ? nullptr
                           : "only the thread that initialised MPI may use it; ask MPI_Init_thread for "
                             "MPI_THREAD_SERIALIZED or more";
  }

  void start_send(int peer, Channel channel, std::span<const std::byte> bytes) override {
    MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, peer, tag_of(channel), communicator_,
              &sends_of(channel).emplace_back());
  }

  bool has_sent(Channel channel) override {
    std::vector<MPI_Request>& sends = sends_of(channel);
    int is_done = 1;
    if (!sends.empty()) MPI_Testall(static_cast<int>(sends.size()), sends.data(), &is_done, MPI_STATUSES_IGNORE);
    if (is_done != 0) sends.clear();
    return is_done != 0;
  }

  std::optional<Arrival> peek(int peer, Channel channel) override {
    int has_arrived = 0;
    MPI_Status status;
    MPI_Iprobe(peer == kAnyPeer ? MPI_ANY_SOURCE : peer, tag_of(channel), communicator_, &has_arrived, &status);
    if (has_arrived == 0) return std::nullopt;
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    return Arrival{status.MPI_SOURCE, static_cast<std::size_t>(bytes)};
  }

  void receive(int peer, Channel channel, std::span<std::byte> bytes) override {
    MPI_Recv(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, peer, tag_of(channel), communicator_,
             MPI_STATUS_IGNORE);
  }

  void abort(int status) override { MPI_Abort(communicator_, status); }

  /// Waits for all processes. It does nothing the second time.
  static void finalise() {
    if (!is_finalised()) MPI_Finalize();
  }

 private:
  static int tag_of(Channel channel) { return static_cast<int>(channel); }
  std::vector<MPI_Request>& sends_of(Channel channel) { return sends_[static_cast<std::size_t>(channel)]; }

  static bool is_finalised() {
    int answer = 0;
    MPI_Finalized(&answer);
    return answer != 0;
  }

  static void initialise_once(int level) {
    int is_initialised = 0;
    MPI_Initialized(&is_initialised);
    if (is_initialised != 0) return;
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, level, &provided);
    static const pid_t owner = getpid();
    const auto at_exit = [](int status, void* /*unused*/) {
      // A process that fails alone must not wait for the others: its launcher ends them. Nor must a forked child.
      if (status == 0 && getpid() == owner) finalise();
    };
    on_exit(at_exit, nullptr);
  }

  /// A core is shared evenly among the processes that may run on it, however the launcher has bound them.
  void find_seat() {
    MPI_Comm_rank(communicator_, &seat_.rank);
    MPI_Comm_size(communicator_, &seat_.size);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, seat_.rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &seat_.local_rank);
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    std::array<int, CPU_SETSIZE> users{};
    for (std::size_t core = 0; core < users.size(); ++core) users[core] = CPU_ISSET(core, &allowed) ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, users.data(), CPU_SETSIZE, MPI_INT, MPI_SUM, machine);
    MPI_Comm_free(&machine);
    double share = 1e-6;  // Three thirds must make one.
    for (std::size_t core = 0; core < users.size(); ++core) share += CPU_ISSET(core, &allowed) ? 1.0 / users[core] : 0;
    seat_.cores = std::max(1, static_cast<int>(share));
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int threaded_level_;
  int thread_level_ = MPI_THREAD_SINGLE;
  Seat seat_;
  std::array<std::vector<MPI_Request>, 3> sends_;  ///< For each channel.
};

}  // namespace weft::detail
