// Before 20.19, Node takes every .js file outside a "type": "module" package for CommonJS.
import { readFileSync } from 'node:fs';
import { compileFunction } from 'node:vm';

const MODULE_SYNTAX = /import statement|'export'|import\.meta|await is only valid/;

export async function load(url, context, next) {
  if (context.format === 'commonjs' && url.endsWith('.js') && !url.includes('/node_modules/')) {
    const source = readFileSync(new URL(url), 'utf8');
    try {
      compileFunction(source);
    } catch (error) {
      if (MODULE_SYNTAX.test(error.message)) return { format: 'module', source, shortCircuit: true };
    }
  }
  return next(url, context);
}
