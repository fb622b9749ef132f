#include "api/traced.hpp"

#include "api/trace.hpp"
#include "api/types.hpp"

namespace weft::api {

ir::Module Traced::trace(const detail::Type& parameters, const detail::Callback& function, SitePtr site,
                         const std::vector<bool>& is_block) {
  Trace trace(std::move(site));
  ir::Builder& builder = trace.builder();
  ops::Values arguments;
  for (const detail::Type& type : parts_of(parameters)) {
    const std::size_t position = arguments.size();
    arguments.push_back(inputs_.declare(builder, type, !is_block.empty() && is_block[position]));
    origins_.resize(inputs_.parameter_count(), position);
  }
  // The caller reads the results by their static type, so nothing else may get through.
  const ir::Ids results =
      ops::leaves(ops::conform(builder, "the result", trace.call(function, arguments), value_type(*function.result)));
  result_count_ = results.size();
  constants_ = std::move(trace.constants());
  return builder.finish(results);
}

void add_to(Statistics& total, const compile::Program& program) {
  const compile::Statistics part = program.statistics();
  ++total.traces;
  total.kernels_compiled += part.kernels_compiled;
  total.kernels_loaded += part.kernels_loaded;
  total.launches += part.launches;
  total.compile_seconds += part.compile_seconds;
  total.uploads += part.transfers.uploads;
  total.uploaded_bytes += part.transfers.uploaded_bytes;
  total.downloads += part.transfers.downloads;
  total.downloaded_bytes += part.transfers.downloaded_bytes;
}

}  // namespace weft::api
