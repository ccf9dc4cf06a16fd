/** Recognises the files that would give nonsense if their bytes were taken for a buffer's elements. */
import { extname } from 'node:path';
import type { Source } from '../../binary/source.js';

interface Format {
  readonly name: string;
  readonly extensions: readonly string[];
  /** How the file begins. Each is long enough that numbers will not begin so by chance. */
  readonly magics?: readonly string[];
  /** It stands for an array of numbers, so even a kernel that takes bytes does not mean the file's own. */
  readonly holdsArrays?: boolean;
}

// biome-ignore format: a table reads best with one line to a row
const FORMATS: readonly Format[] = [
  { name: 'a NumPy .npz archive', extensions: ['npz'], holdsArrays: true },
  { name: 'a PyTorch file', extensions: ['pt', 'pth'], holdsArrays: true },
  { name: 'a safetensors file', extensions: ['safetensors'], holdsArrays: true },
  { name: 'a Python pickle', extensions: ['pkl', 'pickle'], magics: ['\x80\x02cnumpy', '\x80\x03cnumpy'], holdsArrays: true },
  { name: 'an HDF5 file', extensions: ['h5', 'hdf5'], magics: ['\x89HDF\r\n'], holdsArrays: true },
  { name: 'a NetCDF file', extensions: ['nc'], magics: ['CDF\x01', 'CDF\x02'], holdsArrays: true },
  { name: 'a MATLAB file', extensions: ['mat'], magics: ['MATLAB '], holdsArrays: true },
  { name: 'a GGUF file', extensions: ['gguf'], magics: ['GGUF'], holdsArrays: true },
  { name: 'a Parquet or Arrow file', extensions: ['parquet', 'arrow', 'feather'], magics: ['PAR1', 'ARROW1'], holdsArrays: true },
  { name: 'a spreadsheet', extensions: ['xlsx', 'xls', 'ods'], magics: ['\xd0\xcf\x11\xe0'], holdsArrays: true },
  { name: 'a table in text (CSV or the like)', extensions: ['csv', 'tsv', 'mtx'], holdsArrays: true },
  { name: 'text', extensions: ['txt', 'json', 'yaml', 'yml', 'xml'] },
  { name: 'a ZIP archive, such as .npz', extensions: ['zip'], magics: ['PK\x03\x04', 'PK\x05\x06'] },
  { name: 'compressed', extensions: ['gz', 'bz2', 'xz', 'zst'], magics: ['\x1f\x8b\x08\x00', '\x1f\x8b\x08\x08', 'BZh91AY', '\xfd7zXZ', '\x28\xb5\x2f\xfd'] },
  { name: 'an image', extensions: ['png', 'jpg', 'jpeg', 'gif', 'bmp', 'tif', 'tiff', 'pgm', 'ppm'], magics: ['\x89PNG\r\n', '\xff\xd8\xff\xe0\x00\x10JFIF'] },
  { name: 'a sound file', extensions: ['wav', 'flac', 'mp3'] },
  { name: 'a pointer of Git LFS, not the data', extensions: [], magics: ['version https://git-lfs'], holdsArrays: true },
];

const RAW_EXTENSIONS = ['bin', 'raw'];
const SAMPLE_BYTES = 4096;
const NUMBERS = /^[\s[({"]*[-+.\d][-+.\de]*([\s,;"[\](){}]+([-+.\d][-+.\de]*|nan|inf))+[-+\s,;"[\](){}a-z]*$/i;
/** Words in a heading may have accents, in any encoding. */
const LEAST_ASCII_SHARE = 0.8;

/** Elements can be printable by chance, so text also has lines, or is a list of numbers. */
function isText(file: Source, isNamedRaw: boolean): boolean {
  const bytes = file.read(0, Math.min(file.size, SAMPLE_BYTES));
  const encoding = file.startsWith('\xff\xfe') ? 'utf-16le' : file.startsWith('\xfe\xff') ? 'utf-16be' : 'utf-8';
  const text = new TextDecoder(encoding).decode(bytes);
  if (NUMBERS.test(text)) return !isNamedRaw || file.size > 8;
  if (isNamedRaw || /[^\P{Cc}\s\cZ]/u.test(text)) return false;
  return /[\r\n]/.test(text) && text.replace(/[^\s -~]/g, '').length >= LEAST_ASCII_SHARE * text.length;
}

/** What the file is, if it is not raw elements. A kernel that `takesBytes` may well work on text or on an image. */
export function foreignFormat(file: Source, takesBytes: boolean): string | undefined {
  const extension = extname(file.name).slice(1).toLowerCase();
  const isNamedRaw = RAW_EXTENSIONS.includes(extension);
  if (takesBytes && isNamedRaw) return undefined;
  const format =
    FORMATS.find(({ extensions }) => extensions.includes(extension)) ??
    FORMATS.find(({ magics }) => magics?.some((magic) => file.startsWith(magic)));
  if (takesBytes) return format?.holdsArrays ? format.name : undefined;
  return format?.name ?? (isText(file, isNamedRaw) ? 'text' : undefined);
}
