//! Private keys, so that people can sign requests for their own tests.

use ed25519_dalek::{Signer, SigningKey};

use super::pem::key_material;
use super::public::hash_and_message;
use super::secret::SecretFault;
use crate::hash::Hash;
use crate::request::Body;
use crate::scheme::content::SignedContent;
use crate::scheme::{Algorithm, KeyFormat};

/// The PKCS #8 that stands before the 32 bytes of an Ed25519 seed (RFC 8410).
const ED25519_PKCS8: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";

pub(crate) struct PrivateKey {
    algorithm: Algorithm,
    bytes: Vec<u8>,
}

impl PrivateKey {
    pub(super) fn parse(text: &str, algorithm: Algorithm, format: KeyFormat) -> Result<Self, SecretFault> {
        let is_ed25519 = matches!(algorithm, Algorithm::Ed25519 | Algorithm::Ed25519OfSha256);
        let bytes = key_material(text, format, "whsk_").filter(|bytes| !is_ed25519 || ed25519(bytes).is_some());
        let fault = "must be the private key, as PEM or in the format of the provider's public key. Signing for this \
                       provider needs a key pair of your own.";
        Ok(Self { algorithm, bytes: bytes.ok_or(fault)? })
    }

    pub(super) fn sign(&self, content: &SignedContent, host: &dyn Body) -> Option<Vec<u8>> {
        match hash_and_message(self.algorithm, content) {
            (None, message) => Some(ed25519(&self.bytes)?.sign(&message).to_vec()),
            (Some(hash), message) => {
                let is_p256 = self.algorithm == Algorithm::EcdsaP256;
                host.host_sign(&self.bytes, is_p256, hash, &message)
                    .or_else(|| sign_with_der_key(&self.bytes, is_p256, hash, &message))
            }
        }
    }
}

/// The seed alone, the seed and then the public key (Svix, NaCl), or PKCS #8.
fn ed25519(bytes: &[u8]) -> Option<SigningKey> {
    match bytes.try_into() {
        Ok(pair) => SigningKey::from_keypair_bytes(pair).ok(),
        Err(_) => bytes.strip_prefix(ED25519_PKCS8).unwrap_or(bytes).try_into().ok(),
    }
}

/// Left to the host: only vendors hold real P-256 and RSA keys, and this would be an eighth of the npm module.
#[cfg(feature = "js")]
fn sign_with_der_key(_: &[u8], _: bool, _: Hash, _: &[u8]) -> Option<Vec<u8>> {
    None
}

#[cfg(not(feature = "js"))]
fn sign_with_der_key(key: &[u8], is_p256: bool, hash: Hash, message: &[u8]) -> Option<Vec<u8>> {
    use p256::ecdsa::signature::hazmat::PrehashSigner;
    use p256::pkcs8::DecodePrivateKey;
    use rsa::pkcs1::DecodeRsaPrivateKey;

    let digest = hash.digest(&[message]);
    if is_p256 {
        let key = p256::SecretKey::from_pkcs8_der(key).ok().or_else(|| p256::SecretKey::from_sec1_der(key).ok())?;
        let signature: p256::ecdsa::Signature =
            p256::ecdsa::SigningKey::from(key).sign_prehash(digest.as_bytes()).ok()?;
        return Some(signature.to_der().as_bytes().to_vec());
    }
    let key = rsa::PrivateKey::from_pkcs8_der(key).ok().or_else(|| rsa::PrivateKey::from_pkcs1_der(key).ok())?;
    key.sign(super::public::rsa_padding(hash), digest.as_bytes()).ok()
}
