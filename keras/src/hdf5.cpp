#include "hdf5.hpp"

#include <hdf5.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <reel/internal/reader.hpp>

namespace reel::keras {

namespace {

/// Far more than any model has. HDF5 recurses once for each level of groups.
constexpr int deepest_path = 256;

/// While one exists, no other thread is in the library, and it prints no errors of its own.
class Session {
 public:
  Session() {
    H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  ~Session() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_); }

 private:
  static inline std::mutex mutex;
  std::scoped_lock<std::mutex> lock_{mutex};
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

/// `result`, unless that says that the call failed.
template <class T>
T checked(T result) {
  if (result >= 0) return result;
  std::string cause;
  const H5E_walk2_t note = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) {
    if (error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, note, &cause);
  fail<FileError>("HDF5 reports a fault: {}", cause.empty() ? "the data is damaged" : cause);
}

class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  ~Handle() { H5Idec_ref(id_); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

hid_t native_type(DType dtype) {
  if (dtype == DType::float64) return H5T_NATIVE_DOUBLE;
  return dtype == DType::float32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_INT64;
}

DType dtype_for(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  const size_t size = H5Tget_size(type);
  if (size >= 1 && size <= 8) {
    if (kind == H5T_FLOAT) return size == 8 ? DType::float64 : DType::float32;
    if (kind == H5T_INTEGER) return DType::int64;
    if (kind == H5T_OPAQUE && size == 2) return DType::bfloat16;
  }
  fail<FileError>("its elements are not numbers");
}

Shape shape_of(hid_t dataset) {
  const Handle space(H5Dget_space(dataset));
  hsize_t sizes[H5S_MAX_RANK];
  if (H5Sget_simple_extent_type(space) == H5S_NULL) fail<FileError>("it has no shape");
  const int rank = checked(H5Sget_simple_extent_dims(space, sizes, nullptr));
  Shape shape;
  for (int axis = 0; axis < rank; ++axis) shape.push_back(static_cast<int64_t>(sizes[axis]));
  return shape;
}

struct Visit {
  /// The bytes of the image that no dataset has yet accounted for.
  uint64_t room;
  io::TensorMap datasets{};
  /// No exception may pass through the library.
  std::exception_ptr failure{};

  Tensor read(hid_t dataset) {
    const Handle properties(H5Dget_create_plist(dataset));
    const H5D_layout_t layout = H5Pget_layout(properties);
    if ((layout != H5D_CONTIGUOUS && layout != H5D_COMPACT) ||
        H5Pget_external_count(properties) != 0) {
      fail<FileError>("data that is chunked, compressed or in another file is refused");
    }
    const Handle type(H5Dget_type(dataset));
    const DType dtype = dtype_for(type);
    const Shape shape = shape_of(dataset);
    const uint64_t needed = checked_size(shape) * H5Tget_size(type);
    const uint64_t held = std::min<uint64_t>(room, H5Dget_storage_size(dataset));
    if (needed > held) io::fail_cut_off(fmt::format("an array of {}", shape), needed, held);
    room -= needed;
    Tensor values = Tensor::uninitialized(shape, dtype);
    checked(H5Dread(dataset, dtype == DType::bfloat16 ? hid_t{type} : native_type(dtype), H5S_ALL,
                    H5S_ALL, H5P_DEFAULT, values.mutable_raw_data()));
    return values;
  }

  void follow(hid_t root, const std::string& path, H5L_type_t link) {
    if (link != H5L_TYPE_HARD) fail<FileError>("a link to another place or file is refused");
    if (std::ranges::count(path, '/') > deepest_path) {
      fail<FileError>("groups are nested more than {} deep", deepest_path);
    }
    const Handle object(H5Oopen(root, path.c_str(), H5P_DEFAULT));
    if (H5Iget_type(object) == H5I_DATASET) datasets[path] = read(object);
  }

  static herr_t callback(hid_t root, const char* path, const H5L_info_t* link, void* self) {
    auto& visit = *static_cast<Visit*>(self);
    try {
      with_context(io::excerpt(path), [&] { visit.follow(root, path, link->type); });
      return 0;
    } catch (...) {
      visit.failure = std::current_exception();
      return 1;
    }
  }
};

void write_dataset(hid_t file, const std::string& path, const Tensor& values, hid_t links) {
  // Keras converts each value to its variable's dtype.
  const DType dtype = is_float(values.dtype()) ? compute_dtype(values.dtype()) : DType::int64;
  Tensor elements = values;
  if (dtype != values.dtype() || !values.is_contiguous()) {
    elements = Tensor::uninitialized(values.shape(), dtype);
    values.copy_to(elements.mutable_raw_data(), dtype);
  }
  const std::vector<hsize_t> sizes(values.shape().begin(), values.shape().end());
  const Handle space(H5Screate_simple(values.rank(), sizes.data(), nullptr));
  const Handle dataset(
      H5Dcreate2(file, path.c_str(), native_type(dtype), space, links, H5P_DEFAULT, H5P_DEFAULT));
  checked(
      H5Dwrite(dataset, native_type(dtype), H5S_ALL, H5S_ALL, H5P_DEFAULT, elements.raw_data()));
}

/// Opens `image` where it lies. H5LTopen_file_image would do this too, but leaks with every call.
hid_t open_in_place(std::string& image) {
  using Operation = H5FD_file_image_op_t;
  H5FD_file_image_callbacks_t lend{
      .image_malloc = [](size_t, Operation, void* bytes) { return bytes; },
      .image_memcpy = [](void* to, const void*, size_t, Operation, void*) { return to; },
      .image_realloc = [](void*, size_t, Operation, void*) -> void* { return nullptr; },
      .image_free = [](void*, Operation, void*) { return 0; },
      .udata_copy = [](void* bytes) { return bytes; },
      .udata_free = [](void*) { return 0; },
      .udata = image.data()};
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_fapl_core(access, /*increment=*/1 << 16, /*backing_store=*/false));
  checked(H5Pset_file_image_callbacks(access, &lend));
  checked(H5Pset_file_image(access, image.data(), image.size()));
  // HDF5 wants a name that no file has.
  return checked(H5Fopen("/dev/null/image", H5F_ACC_RDONLY, access));
}

}  // namespace

io::TensorMap read_hdf5(std::string image) {
  const Session session;
  const Handle file(open_in_place(image));
  Visit visit{image.size()};
  checked(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, Visit::callback, &visit));
  if (visit.failure) std::rethrow_exception(visit.failure);
  return std::move(visit.datasets);
}

std::string write_hdf5(const io::TensorMap& datasets) {
  size_t growth = size_t{1} << 20;
  for (const auto& named : datasets) growth += named.second.size() * sizeof(float);

  const Session session;
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_fapl_core(access, growth, /*backing_store=*/false));
  const Handle file(H5Fcreate("/dev/null/in memory", H5F_ACC_TRUNC, H5P_DEFAULT, access));
  const Handle links(H5Pcreate(H5P_LINK_CREATE));
  checked(H5Pset_create_intermediate_group(links, 1));
  for (const auto& [path, values] : datasets) write_dataset(file, path, values, links);
  checked(H5Fflush(file, H5F_SCOPE_LOCAL));
  std::string image(checked(H5Fget_file_image(file, nullptr, 0)), '\0');
  checked(H5Fget_file_image(file, image.data(), image.size()));
  return image;
}

}  // namespace reel::keras
