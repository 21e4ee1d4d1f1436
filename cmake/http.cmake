# The HTTP(S) client: sockets of its own, Mbed TLS, and llhttp to parse replies. DuckDB's copy of Mbed TLS has no TLS in
# it, and its copy of cpp-httplib needs DuckDB's symbols.

set(PYNNG_VERSION 0.9.0)
fetch_source_package(pynng ${PYNNG_VERSION} fcd839abf82a2934fa8c27ff57b574b41810458e35895bac6288814defa8fb4e
  "*/mbedtls/include" "*/mbedtls/library")
set(MBEDTLS_ROOT ${WINNOW_DOWNLOADS}/pynng-${PYNNG_VERSION}/mbedtls)

set(HTTPTOOLS_VERSION 0.9.0)
fetch_source_package(httptools ${HTTPTOOLS_VERSION} d484ebb7e3a3f3597b0f645fbd1b85633674ca808c1f5ba11c2caf7c66f5c8b6
  "*/vendor/llhttp")
set(LLHTTP_ROOT ${WINNOW_DOWNLOADS}/httptools-${HTTPTOOLS_VERSION}/vendor/llhttp)

# A client of TLS 1.2 and 1.3 with ECDHE and AEAD ciphers, and no more: what is left out can be neither slow to compile
# nor attacked. SHA-1 is there to parse old roots, which sign themselves with it; a chain that relies on it is refused.
set(mbedtls_options
  HAVE_ASM HAVE_TIME HAVE_TIME_DATE FS_IO THREADING_C THREADING_PTHREAD ERROR_C
  PSA_CRYPTO_C PSA_CRYPTO_EXTERNAL_RNG PSA_KEY_STORE_DYNAMIC PSA_ASSUME_EXCLUSIVE_BUFFERS
  CIPHER_C AES_C AESNI_C AESCE_C GCM_C CHACHA20_C POLY1305_C CHACHAPOLY_C
  MD_C HKDF_C SHA1_C SHA256_C SHA384_C SHA512_C
  BIGNUM_C RSA_C PKCS1_V15 PKCS1_V21 ECP_C ECDH_C ECDSA_C ECP_NIST_OPTIM
  ECP_DP_SECP256R1_ENABLED ECP_DP_SECP384R1_ENABLED ECP_DP_SECP521R1_ENABLED ECP_DP_CURVE25519_ENABLED
  ASN1_PARSE_C ASN1_WRITE_C BASE64_C OID_C PEM_PARSE_C PK_C PK_PARSE_C
  X509_USE_C X509_CRT_PARSE_C X509_RSASSA_PSS_SUPPORT
  SSL_TLS_C SSL_CLI_C SSL_SERVER_NAME_INDICATION SSL_KEEP_PEER_CERTIFICATE SSL_EXTENDED_MASTER_SECRET
  SSL_PROTO_TLS1_2 KEY_EXCHANGE_ECDHE_RSA_ENABLED KEY_EXCHANGE_ECDHE_ECDSA_ENABLED
  SSL_PROTO_TLS1_3 SSL_TLS1_3_COMPATIBILITY_MODE SSL_TLS1_3_KEY_EXCHANGE_MODE_EPHEMERAL_ENABLED)
list(TRANSFORM mbedtls_options REPLACE ".+" "#define MBEDTLS_\\0\n")
string(JOIN "" mbedtls_config ${mbedtls_options})
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/http/winnow_mbedtls_config.h CONTENT "${mbedtls_config}")

set(mbedtls_sources
  aes aesce aesni asn1parse asn1write base64 bignum bignum_core chacha20 chachapoly cipher cipher_wrap constant_time
  ecdh ecdsa ecp ecp_curves error gcm md oid pem pk pk_ecc pk_wrap pkparse platform_util poly1305
  psa_crypto psa_crypto_aead psa_crypto_cipher psa_crypto_client psa_crypto_driver_wrappers_no_static psa_crypto_ecp
  psa_crypto_hash psa_crypto_mac psa_crypto_rsa psa_crypto_slot_management psa_util rsa rsa_alt_helpers
  sha1 sha256 sha512 ssl_ciphersuites ssl_client ssl_msg ssl_tls ssl_tls12_client ssl_tls13_client ssl_tls13_generic
  ssl_tls13_keys threading x509 x509_crt)
list(TRANSFORM mbedtls_sources REPLACE ".+" "${MBEDTLS_ROOT}/library/\\0.c")
set(http_third_party ${mbedtls_sources} ${LLHTTP_ROOT}/src/api.c ${LLHTTP_ROOT}/src/http.c ${LLHTTP_ROOT}/src/llhttp.c)
set_source_files_properties(${http_third_party} PROPERTIES COMPILE_OPTIONS "-w;-fno-sanitize=all")

find_package(Threads REQUIRED)
add_library(winnow_http STATIC
  src/http/client.cpp src/http/deadline.cpp src/http/response.cpp src/http/tcp.cpp src/http/tls.cpp src/http/url.cpp
  ${http_third_party})
target_include_directories(winnow_http PUBLIC src)
target_include_directories(winnow_http SYSTEM PRIVATE
  ${CMAKE_BINARY_DIR}/http ${MBEDTLS_ROOT}/include ${LLHTTP_ROOT}/include)
target_compile_definitions(winnow_http PRIVATE "MBEDTLS_CONFIG_FILE=<winnow_mbedtls_config.h>")
target_compile_options(winnow_http PRIVATE -O1)  # The time goes to waiting for the server.
target_link_libraries(winnow_http PRIVATE Threads::Threads)
