#include "runtime/crew.hpp"

namespace weft::runtime {

// With this definition first, the linker never takes the runtime's own, which needs oneTBB.
Crew& make_shared_crew(int threads) { return make_plain_crew(threads); }

}  // namespace weft::runtime
