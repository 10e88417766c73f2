use std::borrow::Cow;
use std::ops::RangeInclusive;

use der::asn1::{GeneralizedTime, UtcTime};
use der::{AnyRef, Decode, Reader, SliceReader, Tagged};
use p256::ecdsa::signature::hazmat::PrehashVerifier;
use p256::pkcs8::DecodePublicKey;
use rsa::Pkcs1v15Sign;
use rsa::traits::PublicKeyParts;

use super::pem::key_material;
use super::secret::SecretFault;
use crate::encoding::Signatures;
use crate::hash::Hash;
use crate::request::{PublicKeyCheck, Request};
use crate::scheme::content::SignedContent;
use crate::scheme::{Algorithm, KeyFormat};

/// The SubjectPublicKeyInfo that stands before the 32 bytes of an Ed25519 key (RFC 8410).
const ED25519_INFO: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";

const ALWAYS: RangeInclusive<i64> = i64::MIN..=i64::MAX;

const MIN_RSA_BYTES: usize = 2048 / 8;
const MAX_SIGNATURE_BYTES: usize = 8192 / 8;

pub(crate) struct PublicKey {
    algorithm: Algorithm,
    /// SubjectPublicKeyInfo DER, which hosts take as it is.
    info: Vec<u8>,
    /// Seconds since 1970; unbounded unless the key came in a certificate.
    valid: RangeInclusive<i64>,
}

impl PublicKey {
    pub(crate) fn parse(text: &str, algorithm: Algorithm, format: KeyFormat) -> Result<Self, SecretFault> {
        let bytes = key_material(text, format, "whpk_").ok_or(fault(algorithm))?;
        let (info, valid) = match read_certificate(&bytes) {
            Some(certificate) => certificate,
            None if bytes.len() == 32 => ([ED25519_INFO, &bytes].concat(), ALWAYS),
            None => (bytes, ALWAYS),
        };
        Ok(Self { algorithm, info, valid })
    }

    /// Refuses a key of the wrong kind, or a weak one, which hosts would take.
    pub(crate) fn validated(self) -> Result<Self, SecretFault> {
        let usable = match self.algorithm {
            Algorithm::EcdsaP256 => self.p256().is_some(),
            Algorithm::Rsa(_) => self.rsa().is_some(),
            _ => self.ed25519().is_some_and(|key| !key.is_weak()),
        };
        if usable { Ok(self) } else { Err(fault(self.algorithm)) }
    }

    pub fn is_certified(&self) -> bool {
        self.valid != ALWAYS
    }

    pub fn is_valid_at(&self, now_ms: i64) -> bool {
        self.valid.contains(&now_ms.div_euclid(1000))
    }

    pub fn ed25519_bytes(&self) -> Option<&[u8]> {
        self.info.strip_prefix(ED25519_INFO)
    }

    pub(super) fn accepts(&self, content: &SignedContent, signatures: Signatures, request: &Request) -> bool {
        if !self.is_valid_at(request.now_ms) {
            return false;
        }
        let (hash, message) = hash_and_message(self.algorithm, content);
        let mut digest = None;
        signatures.any(&mut [0; MAX_SIGNATURE_BYTES], |signature| {
            let check = PublicKeyCheck { key: &self.info, hash, message: &message, signature };
            request.body.host_verify(&check).unwrap_or_else(|| {
                let signed = match hash {
                    Some(hash) => digest.get_or_insert_with(|| hash.digest(&[&message])).as_bytes(),
                    None => &message,
                };
                self.verify(signed, signature).is_some()
            })
        })
    }

    fn verify(&self, signed: &[u8], signature: &[u8]) -> Option<()> {
        match self.algorithm {
            Algorithm::EcdsaP256 => {
                self.p256()?.verify_prehash(signed, &p256::ecdsa::Signature::from_der(signature).ok()?).ok()
            }
            Algorithm::Rsa(hash) => self.rsa()?.verify(rsa_padding(hash), signed, signature).ok(),
            _ => self.ed25519()?.verify_strict(signed, &signature.try_into().ok()?).ok(),
        }
    }

    fn ed25519(&self) -> Option<ed25519_dalek::VerifyingKey> {
        self.ed25519_bytes()?.try_into().ok()
    }

    fn p256(&self) -> Option<p256::ecdsa::VerifyingKey> {
        DecodePublicKey::from_public_key_der(&self.info).ok()
    }

    fn rsa(&self) -> Option<rsa::PublicKey> {
        rsa::PublicKey::from_public_key_der(&self.info).ok().filter(|key| key.size() >= MIN_RSA_BYTES)
    }
}

/// The hash that the signature algorithm applies itself, if any, and its input.
pub(super) fn hash_and_message<'a>(algorithm: Algorithm, content: &'a SignedContent) -> (Option<Hash>, Cow<'a, [u8]>) {
    match algorithm {
        Algorithm::Ed25519OfSha256 => (None, content.digest(Hash::Sha256, &[]).as_bytes().to_vec().into()),
        Algorithm::EcdsaP256 => (Some(Hash::Sha256), content.contiguous()),
        Algorithm::Rsa(hash) => (Some(hash), content.contiguous()),
        _ => (None, content.contiguous()),
    }
}

pub(super) fn rsa_padding(hash: Hash) -> Pkcs1v15Sign {
    match hash {
        Hash::Sha1 => Pkcs1v15Sign::new::<sha1::Sha1>(),
        Hash::Sha256 => Pkcs1v15Sign::new::<sha2::Sha256>(),
        Hash::Sha512 => Pkcs1v15Sign::new::<sha2::Sha512>(),
    }
}

fn fault(algorithm: Algorithm) -> SecretFault {
    match algorithm {
        Algorithm::EcdsaP256 => "must be the P-256 public key, in base64 or PEM. Copy it again, whole.",
        Algorithm::Rsa(_) => "must be a PEM certificate or public key for RSA with 2048 bits or more.",
        _ => "must be the Ed25519 public key as the sender's dashboard shows it, or PEM. Copy it again, whole.",
    }
}

/// The key and dates of an X.509 certificate (RFC 5280, 4.1). Trust comes from where it was fetched, not its issuer.
fn read_certificate(bytes: &[u8]) -> Option<(Vec<u8>, RangeInclusive<i64>)> {
    let fields = children(children(bytes)?.first()?)?;
    let has_version = AnyRef::from_der(fields.first()?).ok()?.tag().is_context_specific();
    let [_serial, _algorithm, _issuer, validity, _subject, info, ..] = fields[usize::from(has_version)..] else {
        return None;
    };
    let [from, until] = children(validity)?[..] else { return None };
    Some((info.to_vec(), seconds(from)?..=seconds(until)?))
}

fn children(sequence: &[u8]) -> Option<Vec<&[u8]>> {
    let mut reader = SliceReader::new(AnyRef::from_der(sequence).ok()?.value()).ok()?;
    let mut children = Vec::new();
    while !reader.is_finished() {
        children.push(reader.tlv_bytes().ok()?);
    }
    Some(children)
}

fn seconds(time: &[u8]) -> Option<i64> {
    let short = UtcTime::from_der(time).map(|time| time.to_unix_duration());
    let since_1970 = short.or_else(|_| GeneralizedTime::from_der(time).map(|time| time.to_unix_duration())).ok()?;
    since_1970.as_secs().try_into().ok()
}
