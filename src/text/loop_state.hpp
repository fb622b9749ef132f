#pragma once

#include "text/stage.hpp"

namespace weft::text {

/// The first state of a loop or fold, with its literals given the types that the body gives them.
///
/// `trip` stages one trip from a state and returns the next. It is called at most once, in a probe, on a state whose
/// literals are Unknowns. If `start` has literals and the stage was already probing, the result may still have
/// Unknowns, and is all that the caller needs to know of its loop: staging that too would take time exponential in the
/// nesting.
TermPtr typed_state(Stage& stage, TermPtr start, const std::function<TermPtr(TermPtr state)>& trip);

/// `arguments`, with their literals given the types that `call` needs of them. It returns the arguments of each
/// call that the function makes of itself.
TermList typed_arguments(Stage& stage, const TermList& arguments,
                         const std::function<std::vector<TermList>(const TermList&)>& call);

/// A stand-in for an element or row of `array`. The numbers of a literal array are literals in it too.
TermPtr sample_element(Stage& stage, TermPtr array);

}  // namespace weft::text
