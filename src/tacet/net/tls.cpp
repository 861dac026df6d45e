#include "tacet/net/tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "tacet/base/error.hpp"

namespace tacet::net {
namespace {

constexpr std::size_t record_overhead = 32;

template <auto Free>
struct Freed {
  void operator()(auto* pointer) const { Free(pointer); }
};

// OpenSSL reads from and writes to the caller's own buffers through this, so no byte is copied twice.
struct Pipe {
  View* input = nullptr;
  Buffer* wire = nullptr;
};

int read_pipe(BIO* bio, char* data, std::size_t capacity, std::size_t* size) {
  View& input = *static_cast<Pipe*>(BIO_get_data(bio))->input;
  BIO_clear_retry_flags(bio);
  *size = std::min(capacity, input.size());
  if (*size == 0) {
    BIO_set_retry_read(bio);
    return 0;
  }
  std::memcpy(data, input.data(), *size);
  input = input.subspan(*size);
  return 1;
}

int write_pipe(BIO* bio, const char* data, std::size_t size, std::size_t* written) {
  Buffer& wire = *static_cast<Pipe*>(BIO_get_data(bio))->wire;
  const View bytes = std::as_bytes(std::span(data, size));
  wire.insert(wire.end(), bytes.begin(), bytes.end());
  *written = size;
  return 1;
}

long control_pipe(BIO* /*bio*/, int command, long /*number*/, void* /*pointer*/) {
  return command == BIO_CTRL_FLUSH ? 1 : 0;
}

struct NamedSecret {
  std::string id;
  Secret secret;
};

// Which secret one connection uses.
struct Choice {
  const std::vector<NamedSecret>* secrets = nullptr;
  std::string id;
  bool shares_another = false;
};

Choice& choice_of(SSL* ssl) { return *static_cast<Choice*>(SSL_get_app_data(ssl)); }

unsigned copy_key(const Choice& choice, unsigned char* out, unsigned capacity) {
  const auto found = std::ranges::find(*choice.secrets, choice.id, &NamedSecret::id);
  if (found == choice.secrets->end() || capacity < found->secret.bytes.size()) return 0;
  std::ranges::copy(found->secret.bytes, out);
  return static_cast<unsigned>(found->secret.bytes.size());
}

unsigned offer_key(SSL* ssl, const char* /*hint*/, char* identity, unsigned identity_capacity,
                   unsigned char* out, unsigned capacity) {
  const Choice& choice = choice_of(ssl);
  std::string ids = choice.id;
  for (const NamedSecret& other : *choice.secrets) {
    if (other.id != choice.id) ids += " " + other.id;
  }
  if (identity_capacity <= ids.size()) return 0;
  identity[ids.copy(identity, ids.size())] = '\0';
  return copy_key(choice, out, capacity);
}

unsigned find_key(SSL* ssl, const char* identity, unsigned char* out, unsigned capacity) {
  Choice& choice = choice_of(ssl);
  const std::string_view ids = identity != nullptr ? identity : "";
  choice.id = ids.substr(0, ids.find(' '));
  const unsigned size = copy_key(choice, out, capacity);
  const auto is_listed = [&](const NamedSecret& own) { return ids.find(own.id) != std::string_view::npos; };
  choice.shares_another = size == 0 && std::ranges::any_of(*choice.secrets, is_listed);
  return size;
}

[[noreturn]] void fail(bool established) {
  const char* const reason = ERR_reason_error_string(ERR_peek_error());
  const std::string detail = reason != nullptr ? reason : "closed";
  ERR_clear_error();
  throw PeerError(established ? "TLS failed (" + detail + ")"
                              : "the TLS handshake failed (" + detail +
                                    "): do both ends have the same key file, and the same release of tacet?");
}

}  // namespace

struct TlsContext::State {
  std::vector<NamedSecret> secrets;  // Newest first.
  std::unique_ptr<BIO_METHOD, Freed<BIO_meth_free>> pipe{BIO_meth_new(BIO_TYPE_SOURCE_SINK, "tacet")};
  std::unique_ptr<SSL_CTX, Freed<SSL_CTX_free>> context{SSL_CTX_new(TLS_method())};
};

TlsContext::TlsContext(const Key& key) : state_(std::make_shared<State>()) {
  ensure(!key.secrets.empty(), "a key has a secret");
  for (const Secret& secret : key.secrets)
    state_->secrets.insert(state_->secrets.begin(), {secret.id(), secret});
  SSL_CTX* const context = state_->context.get();
  BIO_METHOD* const pipe = state_->pipe.get();
  ensure(context != nullptr && pipe != nullptr &&
             SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) == 1 &&
             SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") == 1 &&
             SSL_CTX_set1_groups_list(context, "X25519") == 1,
         "OpenSSL offers TLS 1.3");
  SSL_CTX_set_psk_client_callback(context, offer_key);
  SSL_CTX_set_psk_server_callback(context, find_key);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  BIO_meth_set_read_ex(pipe, read_pipe);
  BIO_meth_set_write_ex(pipe, write_pipe);
  BIO_meth_set_ctrl(pipe, control_pipe);
}

std::size_t TlsContext::secrets() const { return state_->secrets.size(); }

bool TlsContext::holds(const std::string& id) const {
  return std::ranges::find(state_->secrets, id, &NamedSecret::id) != state_->secrets.end();
}

struct Tls::State {
  TlsContext context;
  Choice choice;
  std::size_t records_sealed = 0;  // Under the present traffic key.
  Pipe pipe;
  std::unique_ptr<SSL, Freed<SSL_free>> ssl;
};

Tls::Tls(const TlsContext& context, Side side, std::size_t attempt)
    : state_(std::make_unique<State>(State{.context = context})) {
  state_->ssl.reset(SSL_new(context.state_->context.get()));
  SSL* const ssl = state_->ssl.get();
  BIO* const bio = BIO_new(context.state_->pipe.get());
  ensure(ssl != nullptr && bio != nullptr, "OpenSSL has memory for a connection");
  BIO_set_data(bio, &state_->pipe);
  BIO_set_init(bio, 1);
  SSL_set_bio(ssl, bio, bio);
  state_->choice.secrets = &context.state_->secrets;
  SSL_set_app_data(ssl, &state_->choice);
  if (side == Side::dialer) {
    state_->choice.id = context.state_->secrets.at(attempt).id;
    // No certificate is trusted, so a listener that ignores the key and shows one instead is refused.
    SSL_set_verify(ssl, SSL_VERIFY_PEER, nullptr);
    SSL_set_connect_state(ssl);
  } else {
    SSL_set_accept_state(ssl);
  }
}

Tls::~Tls() = default;

bool Tls::established() const { return SSL_is_init_finished(state_->ssl.get()) == 1; }
const std::string& Tls::secret_id() const { return state_->choice.id; }
bool Tls::expects_another_attempt() const { return state_->choice.shares_another; }

View Tls::open(View& input, Buffer& wire) {
  // The buffer holds a whole record, so OpenSSL never keeps text back for a later call.
  thread_local Buffer text(SSL3_RT_MAX_PLAIN_LENGTH);
  const bool was_established = established();
  if (input.empty() && was_established) return {};

  SSL* const ssl = state_->ssl.get();
  state_->pipe = {.input = &input, .wire = &wire};
  std::size_t size = 0;
  if (SSL_read_ex(ssl, text.data(), text.size(), &size) == 1) return View(text).first(size);
  // Unlike SSL_get_error, this does not depend on errors that the host program left in the thread's queue.
  if (!SSL_want_read(ssl) || !input.empty() || (SSL_in_init(ssl) == 1 && was_established))
    fail(was_established);
  return {};
}

void Tls::seal(View text, Buffer& wire) {
  const std::size_t records = (text.size() / SSL3_RT_MAX_PLAIN_LENGTH) + 1;
  const std::size_t needed = wire.size() + text.size() + (records * record_overhead);
  if (needed > wire.capacity()) wire.reserve(std::max(needed, 2 * wire.capacity()));

  View nothing;
  state_->pipe = {.input = &nothing, .wire = &wire};
  if (state_->records_sealed >= records_per_key) {
    if (SSL_key_update(state_->ssl.get(), SSL_KEY_UPDATE_NOT_REQUESTED) != 1) fail(true);
    state_->records_sealed = 0;
  }
  state_->records_sealed += records;
  std::size_t written = 0;
  if (SSL_write_ex(state_->ssl.get(), text.data(), text.size(), &written) != 1) fail(true);
}

}  // namespace tacet::net
