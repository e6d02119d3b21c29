// The C API of mpi.h.
#include <cstring>

#include "courier.hpp"
#include "devices.hpp"
#include "layouts.hpp"

using namespace pp::mpi;

struct pp_mpi {
  pp_mpi(pp_context* given, MPI_Comm communicator)
      : context(given, pp_context_release), wire(communicator), courier(given, wire) {
    pp_context_retain(given);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(wire.communicator(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place);
    MPI_Comm_free(&node);
  }

  // Runs `body` on every rank, and gives them one outcome.
  template <typename Body>
  pp_status together(const Body& body) {
    wire.begin();
    const pp_status status = wire.agree(guarded(body));
    const std::string message = status != PP_OK ? pp_last_error() : "";
    courier.clear();
    return status != PP_OK ? pp_fail(status, message.c_str()) : PP_OK;
  }

  std::unique_ptr<pp_context, decltype(&pp_context_release)> context;
  Wire wire;
  Courier courier;
  int place = 0;  // among the ranks of its node
};

pp_status pp_mpi_create(pp_context* context, int64_t communicator, pp_mpi** mpi) {
  return guarded([&] {
    int is_initialized = 0;
    int is_finalized = 0;
    MPI_Initialized(&is_initialized);
    MPI_Finalized(&is_finalized);
    require(is_initialized != 0 && is_finalized == 0,
            "call pp_mpi_create between MPI_Init and MPI_Finalize");
    MPI_Comm given = MPI_Comm_f2c(static_cast<MPI_Fint>(communicator));
    require(given != MPI_COMM_NULL && given != MPI_Comm(),
            "the communicator is null or unknown; pass MPI_Comm_c2f(comm)");
    auto made = std::make_unique<pp_mpi>(context, given);
    check(made->together([&] {
      require(context != nullptr && mpi != nullptr, "pp_mpi_create needs a context and an output");
    }));
    *mpi = made.release();
  });
}

void pp_mpi_release(pp_mpi* mpi) {
  delete mpi;
}

pp_status pp_mpi_find_device(pp_mpi* mpi, const char* name, pp_device** device) {
  return guarded([&] {
    require(mpi != nullptr && device != nullptr, "pp_mpi_find_device needs a pp_mpi and an output");
    *device = choose_device(mpi->context.get(), name, mpi->place);
  });
}

pp_status pp_mpi_call(pp_mpi* mpi, pp_function* function, const pp_call_desc* call,
                      const pp_mpi_array* arrays, pp_scalar* result) {
  if (mpi == nullptr) {
    return pp_fail(PP_ERROR_INVALID_ARGUMENT, "the pp_mpi is null");
  }
  return mpi->together([&] {
    require(function != nullptr && call != nullptr && call->struct_size >= sizeof(size_t),
            "pp_mpi_call needs a function, and a call whose struct_size is set");
    pp_call_desc own = {};
    std::memcpy(&own, call, std::min(call->struct_size, sizeof own));
    own.struct_size = sizeof own;
    pp_device* device = choose_device(mpi->context.get(), own.device, mpi->place);
    own.device = describe(device).id;
    const CurrentDevice current(device);

    pp_ranks ranks = mpi->courier.table();
    own.ranks = &ranks;
    const Layouts layouts(mpi->context.get(), mpi->wire, function, own, arrays);
    layouts.apply(own, ranks);
    check(pp_function_call(function, &own, result));
    // A fault that a device reports late must still reach every rank.
    check(pp_context_finish(mpi->context.get()));
    layouts.copy_out();
  });
}
