#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnosis {
    pub cause: Cause,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    BodyReformatted,
    BodyBase64,
    LineEndings,
    BomStripped,
    SecretEncoding,
    WrongProvider,
    UrlDiffers,
    ClockSkew,
    Unknown,
}

impl Cause {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::BodyReformatted => "body_reformatted",
            Self::BodyBase64 => "body_base64",
            Self::LineEndings => "line_endings",
            Self::BomStripped => "bom_stripped",
            Self::SecretEncoding => "secret_encoding",
            Self::WrongProvider => "wrong_provider",
            Self::UrlDiffers => "url_differs",
            Self::ClockSkew => "clock_skew",
            Self::Unknown => "unknown",
        }
    }

    pub(super) fn because(self, message: impl Into<String>) -> Diagnosis {
        Diagnosis { cause: self, message: message.into() }
    }
}
