// The least that planning can take: prints the seconds to read and inflate some deflated Avro
// files. usage: bench_inflate_manifests THREADS FILE...

#include <libdeflate.h>

#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr size_t kMarkerBytes = 16;

/// Avro's encoding of a number that is not negative.
size_t take_number(std::string_view& bytes) {
  size_t zigzag = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.at(0));
    bytes.remove_prefix(1);
    zigzag |= size_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return zigzag / 2;
  }
}

void inflate_file(const char* path, libdeflate_decompressor& inflater, std::vector<char>& out) {
  std::string file(std::filesystem::file_size(path), '\0');
  std::ifstream(path).read(file.data(), std::ssize(file));
  std::string_view rest = file;
  rest = rest.substr(rest.find(rest.substr(rest.size() - kMarkerBytes)) + kMarkerBytes);
  while (!rest.empty()) {
    take_number(rest);
    const size_t size = take_number(rest);
    const std::string_view block = rest.substr(0, size);
    size_t inflated = 0;
    if (libdeflate_deflate_decompress(&inflater, block.data(), block.size(), out.data(), out.size(),
                                      &inflated) != LIBDEFLATE_SUCCESS) {
      throw std::runtime_error(std::string("cannot inflate ") + path);
    }
    rest = rest.substr(size + kMarkerBytes);
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 3) return 2;
  const auto start = std::chrono::steady_clock::now();
  std::atomic<int> next = 2;
  std::vector<std::jthread> threads(std::stoi(arguments[1]));
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const std::shared_ptr<libdeflate_decompressor> inflater(libdeflate_alloc_decompressor(),
                                                              libdeflate_free_decompressor);
      std::vector<char> out(1 << 20);
      for (int i = next++; i < count; i = next++) inflate_file(arguments[i], *inflater, out);
    });
  }
  threads.clear();
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}
